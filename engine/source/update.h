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

/* A store whose value or whose guard depends on the old value of the same element:
 *     x += d      x = x + d      x = d + x - e      x++      t = x; x = t + d
 *     x = min(x, d)      x = d < x ? d : x      if (ok && d < x) { x = d; at = i; }
 *     if (d >= x) continue; x = d;      if (d < x || (d == x && i < at)) { x = d; at = i; } */
typedef struct {
    Family family;
    const Access *write;
    GPtrArray *reads;      /* Access: the reads of the old value that are part of the rule */
    const Node *operand;   /* d; NULL for ++, -- and wherever no one node is the operand */
    const Node *guard;     /* the NODE_IF of a min or max that is spelled as a test; or NULL */
    bool takes_ties;       /* that test is <= or >= */
    const Node *tie_break; /* `i < at`, where the test has such a part; or NULL */
    GPtrArray *companions; /* Access: the other stores to memory under that guard */
    bool guards_more;      /* the guard also governs something besides those stores */
    /* The old or the new value is used for more than the update: `slot = n++`, or a use of `t`. */
    bool value_used;
} Update;

/* NULL if the store is a plain overwrite. */
Update *update_of(const Access *write);
void update_free(Update *update);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Update, update_free)

/* "sum", "minimum", ... */
const char *family_name(Family family);
