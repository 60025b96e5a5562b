/* A store's work is the positions that go into it: the indexes of all that it loads, and whatever
 * else it computes from the thread's place. Two threads do the same work if those are all equal.
 * Private to this part. */
#pragma once

#include "engine/analysis/symbolic/facts.h"

typedef struct {
    Facts *facts;
    Terms *terms;
    const Access *write;
    const Footprint *target;
    GHashTable *seen;       /* Term */
    GPtrArray *positions;   /* Term */
    GPtrArray *loops;       /* Loop: those whose rounds are among the positions */
    const Term *conditions; /* under which a thread's work counts */
    const Term *datum;      /* the first load that it is made from; or NULL */
    bool has_own_operand;   /* a position goes into the stored value */
    bool is_hidden;         /* something goes into it that cannot be followed */
} Work;

/* It holds the kernel's facts until it is cleared. `target` is NULL if they say nothing of the
 * store. */
Work work_of(const Access *write);
void work_clear(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

/* Formulas: two threads meet in the store; and do so with the same work. */
const Term *work_collides(const Work *work);
const Term *work_is_repeated(const Work *work);
/* The expression that has the term as its value, in the store if it is there. */
const Node *work_spelling(const Work *work, const Term *term);

/* Whether the address is a plain sum with the thread's index in it. */
bool address_is_by_position(const Term *address);
