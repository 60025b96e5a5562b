/* Recognises the ways in which code changes a value by a rule that commutes. */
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

/* NULL if the store is a plain overwrite. An ACCESS_ATOMIC such as atomicMax() is an update too. */
Update *update_of(const Access *write);
/* The same for code that is to be edited: FAMILY_OTHER also if another instantiation of the text,
 * with other types or another functor, follows another rule. */
Update *update_of_text(const Access *write);
void update_free(Update *update);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Update, update_free)

/* The type of the accessed element, also where an atomic function is given its address. */
const Type *update_element_type(const Access *access);
/* Whether two accesses of one thread are to the same element, however it is spelled. */
bool update_same_element(const Access *a, const Access *b);
/* Whether the expression would have the same value at `later`, as far as this thread's own
 * assignments go. */
bool update_keeps_value(const Node *expression, const Node *later);
/* The jump with which `if (...) { ...; return; }` always ends its first branch; else NULL. */
const Node *update_exit_of(const Node *statement);
/* Whether it is `if (x == none) x = mine`. Sets `expected` to the `none`, or to NULL for the zero
 * of `if (!x)`. */
bool update_claims(const Update *update, const Node **expected);
/* Whether nothing uses the value of the expression. */
bool update_is_discarded(const Node *expression);

/* "sum", "minimum", ... */
const char *family_name(Family family);

static inline bool family_is_extreme(Family family)
{
    return family == FAMILY_MIN || family == FAMILY_MAX;
}
