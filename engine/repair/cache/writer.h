/* The lines by which one leader and its followers go back. Each is one call of a helper in
 * support/, which all threads make together and which is true in the one thread that then stores.
 * Every helper holds a barrier before that store, so earlier readers of the variable are safe from
 * it. */
#pragma once

#include "engine/repair/cache/draft.h"

typedef struct {
    Draft *draft;
    Rewrite *rewrite;
    const char *offer_log; /* as in draft_patch() */
    bool has_logged;
    unsigned sites;          /* elections so far; each needs shared memory of its own */
    const char *preparation; /* lines that the present election needs first, or NULL */
} Writer;

/* Has the support file inserted. */
static inline void writer_use(const Writer *writer, const char *support)
{
    rewrite_support(writer->rewrite, writer->draft->region.last, support);
}

/* write_merge.c */

const char *writer_merge(const Writer *writer, const Part *part);
/* The call alone: a statement if the part is grouped, and else a test. */
const char *writer_merge_call(const Writer *writer, const Part *part, Family family,
                              const char *takes_part);

/* write_election.c */

const char *writer_choose(Writer *writer, const Part *part);
const char *writer_sum_offers(Writer *writer, const Part *part);
