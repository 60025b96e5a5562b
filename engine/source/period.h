/* Tests that only every m-th thread passes, as in an odd-even sort. Private to this folder. */
#pragma once

#include "engine/source/tree.h"

/* A number that divides the distance in rank between a thread at `a` and one at `b`, if both have
 * passed one such test in the same step; else 1. */
gint64 period_between(const Node *a, const Node *b);
