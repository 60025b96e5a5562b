/* What update.h makes of a store. */
#pragma once

#include "engine/source/tree.h"

typedef enum {
    FAMILY_SUM, /* += -= ++ -- */
    FAMILY_PRODUCT,
    FAMILY_OR,
    FAMILY_AND,
    FAMILY_XOR,
    FAMILY_MIN,
    FAMILY_MAX,
    FAMILY_OTHER, /* the new value depends on the old in some other way: x = 2 * x + d */
} Family;

/* One of the values that an update combines with the old one. */
typedef struct {
    const Node *node; /* NULL for the 1 of ++ and -- */
    bool subtracted;
} UpdateTerm;

/* A store whose value or whose guard depends on the old value of the same element:
 *     x += d      x = x + d      x = d + x - e      x++      t = x; x = t + d
 *     x = min(x, d)      x = d < x ? d : x      if (ok && d < x) { x = d; at = i; }
 *     if (d >= x) continue; x = d;      if (d < x || (d == x && i < at)) { x = d; at = i; }
 * Under any other test of the old value, as in `if (x >= d) x -= d`, it is FAMILY_OTHER. */
typedef struct {
    Family family;
    const Access *write;
    GPtrArray *reads;      /* Access: the reads of the old value that are part of the rule */
    GPtrArray *steps;      /* Node: the NODE_VARIABLEs and assignments that carry it in locals */
    GArray *terms;         /* UpdateTerm; empty if they cannot all be evaluated at the store */
    const Node *operand;   /* d; NULL for ++, -- and wherever no one node is the operand */
    const Node *guard;     /* the outermost NODE_IF that tests the old value; or NULL. (Or the
                            * NODE_WHILE of `while (n < end) job = n++;`) */
    const Node *test;      /* the part of its condition that does */
    bool test_holds;       /* the store runs when `test` is true, not when it is false */
    bool takes_ties;       /* the test of a min or max lets an equal value through */
    bool as_unsigned;      /* a min or max of a signed element that compares as unsigned */
    const Node *tie_break; /* `i < at`, where the test has such a part; or NULL */
    GPtrArray *companions; /* Access: the other stores to memory under that guard */
    bool guards_more;      /* the guard also governs something besides those stores */
    bool guards_loads;     /* the test may be what keeps a load in range: `i < x && a[i] == d` */
    /* The old or the new value is used for more than the update: `slot = n++`, or a use of `t`. */
    bool value_used;
} Update;

static inline bool family_is_extreme(Family family)
{
    return family == FAMILY_MIN || family == FAMILY_MAX;
}
