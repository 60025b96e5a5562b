/* Dominance and post-dominance, read off the tree. Every branch counts as going both ways, also one
 * whose test is constant in this build, and "no" is the safe answer. */
#pragma once

#include "engine/source/tree.h"

/* Whether `node` runs each time that `outer`, which contains it, does. */
bool dominance_always_runs(const Node *node, const Node *outer);
/* Whether a thread that runs one of the two statements runs the other too. */
bool dominance_run_together(const Node *a, const Node *b);
