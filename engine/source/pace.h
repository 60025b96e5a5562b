/* How far a subscript moves from one round of a loop to the next. Private to this folder. */
#pragma once

#include "engine/source/linear.h"

/* The sum as it is usually meant, which proves nothing: `j++` is `j`, `a | b` is `a + b`, and a
 * call is what it returns. */
Linear pace_loosened(const Linear *sum);

/* Lost unless it is the same in every round. Where a thread's place in a sweep is taken apart, as
 * in `i / width`, the part stands for its own pace: it equals only that of the same part. */
Linear pace_of(const Linear *sum, const Node *loop);
/* Whether it is known, and not 0. */
bool pace_moves(const Linear *pace);
/* Whether it is a constant too small to pass the other threads' elements. */
bool pace_is_short(const Linear *pace);
