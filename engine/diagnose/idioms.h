/* The idioms in which a lone read or store is right whenever it happens, so that being atomic is
 * all that it lacks. */
#pragma once

#include "engine/diagnose/race.h"

typedef enum {
    IDIOM_NONE,
    IDIOM_FIRST_GUESS, /* `old = x; do { ... atomicCAS(&x, old, ...) } while (...);` */
    IDIOM_EARLY_OUT,   /* `for (...; !found; ...) if (match) found = 1;` */
    IDIOM_AFTER_CLAIM, /* `if (x == none) x = mine; if (x == mine) ...` */
    IDIOM_OTHER_LEVEL, /* `if (depth[u] == level) if (depth[v] == none) depth[v] = level + 1;` */
    IDIOM_EQUAL_STORE, /* `found = 1;` */
    IDIOM_LIST_PUSH,   /* `next[i] = head; head = i;` */
    IDIOM_UNLOCK,      /* `while (atomicCAS(&lock, 0, 1)); ... lock = 0;` */
} Idiom;

typedef struct {
    Idiom idiom;
    const Access *link; /* of a push: the read of the head */
    const Node *loop;   /* of an unlock: the loop that takes the lock */
} IdiomMatch;

/* The idiom that one of the race's accesses is a part of. */
IdiomMatch idiom_of(const Race *race, const Access *access);
/* Whether only stores collide, and the code shows them to be equal. */
bool idiom_is_all_equal(const Race *race);
