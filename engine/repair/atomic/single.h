/* The few cases in which an access outside any update may become atomic, because that is the whole
 * repair and not a way to hide the race. Each function adds the Accesses that it has mended to
 * `mended`, and returns whether there were any. */
#pragma once

#include "engine/repair/atomic/forms.h"

/* Plain stores that the code shows to be equal: `found = 1`. Only `stores` are considered. */
bool single_equal_stores(Repair *repair, const Race *race, const GPtrArray *stores,
                         GPtrArray *mended);
/* `next[i] = head; head = i;` */
bool single_list_pushes(Repair *repair, const Race *race, GPtrArray *mended);
/* The plain store that releases a hand-written lock; the lock gets its fences too. */
bool single_unlocks(Repair *repair, const Race *race, GPtrArray *mended);
/* Atomics of block scope that threads of different blocks meet in. */
bool single_narrow_scopes(Repair *repair, const Race *race, GPtrArray *mended);

/* Makes the read atomic, if it can be. */
bool single_load(Repair *repair, const Access *read);
/* Whether the node stands in no loop. */
bool single_runs_once(const Node *node);

/* For teaching: makes the access atomic on its own, right or not. */
void single_force(Repair *repair, const Access *access);
