/* A place for a barrier, and what must be done to the code around it so that no thread misses it.
 */
#pragma once

#include "engine/repair/order/demand.h"

typedef enum {
    GAP_PLAIN,
    GAP_IN_BRANCH,  /* the `if`s from `outer` down are closed before it and opened again after */
    GAP_AT_ARM,     /* `outer` becomes two `if`s, the arm that starts here going second */
    GAP_PAST_EXIT,  /* `outer` is an `if (...) continue;` or the like above it, which is put off */
    GAP_IN_STRIDES, /* `outer` is a loop over i = rank, rank + n, ..., which all will run in full */
} GapShape;

typedef struct {
    const Node *statement;
    bool after;
    const Variable *group; /* whose sync() it is; NULL for __syncthreads() and __syncwarp() */
    unsigned width;
    GapShape shape;
    const Node *outer;
    bool else_first; /* the `else` of `outer` runs before the barrier */
    bool staged;     /* reads are lifted to just before it */
} Gap;

/* Every barrier that can stand at the place, in all the copies of its code: Gaps, the narrowest
 * first. `demands` tells which arms must go first. */
GArray *gaps_at(const Node *statement, bool after, const GArray *demands, const GPtrArray *settled);
/* Those of every place on the demands' ways. */
GArray *gaps_on_ways(const GArray *demands, const GPtrArray *settled);

/* Marks all that the barrier stops, in every copy of it in this kernel. */
void gap_mark(const Gap *gap, Marks *marks);
/* The id of the first node after the gap. */
unsigned gap_id(const Gap *gap);
/* Cites the last line of the statement before it, or the first of the one after. */
const char *gap_line(const Gap *gap);
/* The outermost statement that changes; `statement` for a plain gap. */
const Node *gap_home(const Gap *gap);
/* The statement before which the locals that must outlive the barrier are declared. */
const Node *gap_locals_home(const Gap *gap);
/* The jump of an `if` that holds nothing else; or NULL. */
const Node *gap_exit_jump(const Node *statement);
/* Whether nothing of its block comes after the statement; or before it. */
bool gap_is_at_edge(const Node *statement, bool after);
