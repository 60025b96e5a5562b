/* Which threads can meet on one element through two accesses to a variable, told from their
 * subscripts and the branches around them. A subscript is taken to stay within its dimension. */
#pragma once

#include "engine/source/tree.h"

typedef enum {
    OVERLAP_UNKNOWN,
    OVERLAP_APART,  /* proved */
    OVERLAP_LIKELY, /* one reaches a neighbour's element, and no guard keeps them apart */
} Overlap;

/* Whether two different threads meet within one iteration of the loops around both accesses. */
Overlap overlap_in_step(const Access *a, const Access *b);

/* The width (see uniform.h) of a group that holds any two threads of a block that meet. With
 * `trust_slices`, an unknown offset from the start of a group's own slice is taken to stay in it.
 */
unsigned overlap_width(const Access *a, const Access *b, bool trust_slices);
/* Whether the code gives each block its own part of the variable. */
bool overlap_stays_in_block(const Access *a, const Access *b);

/* Whether the loop's counters take the access to other elements. */
bool overlap_moves(const Access *access, const Node *loop);
/* Whether they take both accesses to another row or slice at once, as with alternating buffers. */
bool overlap_moves_together(const Access *a, const Access *b, const Node *loop);
