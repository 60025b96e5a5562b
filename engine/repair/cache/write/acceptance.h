/* The requirements as code that the write-back runs on offers. Results live as long as the draft,
 * and are NULL where the code cannot be written. */
#pragma once

#include "engine/repair/cache/plan/draft.h"
#include "engine/repair/edit/rewrite.h"

/* What every thread needs in order to judge the offers of all the others. */
typedef struct {
    const char *preparation; /* lines that come first, or NULL */
    const char *offer;       /* this thread's */
    const char *accepts;     /* a lambda that takes an offer */
    const char *judged;      /* the address that this thread's asserts read */
} Acceptance;

/* Whether this thread's own offer passes the clauses that are the same in all threads. NULL also if
 * there are none. */
const char *acceptance_own(const Draft *draft, const Part *leader);
bool acceptance_of_all(const Draft *draft, Rewrite *rewrite, const Part *leader,
                       Acceptance *result);
