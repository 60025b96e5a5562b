/* What holds once a store has been made. Thread-safe. */
#pragma once

#include "engine/source/tree.h"

/* An expression that is required to be true, or false if `negated`. */
typedef struct {
    const Node *node;
    bool negated;
} Literal;

/* Whether it is proved that one of the Literals holds if the `reads` (Access) in them get what the
 * store stores, whenever it is made. */
bool postcondition_holds(const Access *store, const GPtrArray *reads, const GArray *literals);
