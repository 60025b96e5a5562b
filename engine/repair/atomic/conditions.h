/* What a thread that has read an element must find true in order to store to it. */
#pragma once

#include "engine/source/tree.h"

typedef struct {
    const Node *node;
    bool holds; /* the value that it must have */
} Condition;

/* The Conditions that are evaluated from `read` on, in order. NULL if something else can keep a
 * thread that has made the read from the store. */
GArray *conditions_between(const Node *read, const Node *store);
