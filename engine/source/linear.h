/* Integer expressions as sums of multiples of atoms, and the bounds that the code puts on them.
 * A thread's rank is split as width * GROUP + LANE, so that `t`, `t / 32` and `t & 31` can be
 * compared. Arithmetic is taken not to wrap. */
#pragma once

#include "engine/source/tree.h"

typedef enum {
    ATOM_LANE,
    ATOM_GROUP,
    ATOM_PARTNER, /* the lane of `rank ^ mask`, where the mask stays within a group */
    ATOM_VALUE,   /* any expression that is not a sum */
} AtomKind;

typedef struct {
    AtomKind kind;
    const Node *node; /* of an ATOM_PARTNER or an ATOM_VALUE */
    bool other;       /* its value in a second thread, where two are compared */
    gint64 factor;
} Term;

enum {
    LINEAR_TERMS = 10
};
#define LINEAR_UNBOUNDED G_MAXINT32

typedef struct {
    gint64 constant;
    unsigned count;
    Term terms[LINEAR_TERMS];
    bool lost; /* it grew too large to hold; nothing is known of it */
} Linear;

bool term_varies_by_thread(const Term *term);
bool term_is_rank(const Term *term); /* or one axis of it */

/* With WIDTH_BLOCK, the lane is the whole rank. */
Linear linear_of(const Node *expression, unsigned width);
Linear linear_rank(unsigned width);
Linear linear_atom(const Node *node);
Linear linear_term(const Term *term);
/* a + factor * b */
Linear linear_add(Linear a, const Linear *b, gint64 factor);
/* The factor of that term's atom, or 0. */
gint64 linear_factor(const Linear *sum, const Term *atom);
bool linear_is_constant(const Linear *sum);
bool linear_is_zero(const Linear *sum);
/* Whether it is the thread's rank, plus what is alike in the whole block. */
bool linear_is_shifted_rank(const Node *expression);

/* Linears that are at most 0 whenever the node runs, from the branches and exits above it. */
GArray *linear_guards(const Node *node, unsigned width);
/* Bounds under the guards; beyond LINEAR_UNBOUNDED there are none. */
gint64 linear_highest(const Linear *sum, const GArray *guards, unsigned width);
gint64 linear_lowest(const Linear *sum, const GArray *guards, unsigned width);

/* Whether a local that the expression depends on is changed by a node with an id in [from, to). */
bool linear_changes(const Node *expression, unsigned from, unsigned to);
/* Whether it depends on a local that lives through the loop and is changed in it. */
bool linear_follows_counter(const Node *expression, const Node *loop);
