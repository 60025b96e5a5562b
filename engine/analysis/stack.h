/* Proves that a thread reads only what it wrote itself, for an array that it fills as a stack or a
 * list: `items[count++] = item`. For exposure.c alone. */
#pragma once

#include "engine/source/tree.h"

/* Whether the thread has stored the element since it last passed one of `starts`. They are Nodes,
 * or NULL for the kernel's start. */
bool stack_covers(const Access *read, const GPtrArray *starts);
