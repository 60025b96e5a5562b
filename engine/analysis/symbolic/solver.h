/* Asks Z3 whether a term can be true. Private to this part; only it and bits.c know Z3. */
#pragma once

#include "engine/analysis/answer.h"
#include "engine/analysis/symbolic/symbolic.h"
#include "engine/model/outcome.h"

typedef struct {
    const Term *formula; /* all that varies in it stands under a TERM_SIDE */
    /* Ask about this build and `launch`, not about every one. An argument that is not known is then
     * taken to be large, and with no `launch` the shape stays free. */
    bool is_concrete;
    const Launch *launch;
    const GPtrArray *asked; /* Terms whose values are wanted; or NULL */
    gint64 *values;         /* one for each, after an ANSWER_YES */
    unsigned effort;        /* how many times the usual steps it may take, if more than once */
    /* Work on bits rather than integers, which suits masks and powers of two. For exact terms with
     * the launch filled in. */
    bool by_bits;
} Query;

/* The limit is on the solver's steps, not on its time, so every machine gets the same answer. */
Answer solver_check(const Execution *execution, const Query *query);
