/* Upward-exposed reads: those that may get a value which the thread has not stored itself.
 * Thread-safe. */
#pragma once

#include "engine/analysis/flow.h"

/* False only if it is proved that the thread has stored the element since the kernel's start, and
 * since it last finished a node that `forgets` names, which may be NULL. */
bool exposure_of(const Access *read, FlowStop forgets, const void *data);
/* A FlowStop: a barrier or a fence, by which another thread may hand a value over. */
bool exposure_hands_over(const Node *node, const void *data);
