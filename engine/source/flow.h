/* The order in which one thread can run a kernel's nodes. An expression runs after its operands,
 * and an assignment's store happens at the assignment's node. */
#pragma once

#include "engine/source/tree.h"

/* Whether a path may not go through this node. */
typedef bool (*FlowStop)(const Node *node, const void *data);

/* Whether a thread that has just finished `from` can go on to start `to`, without running a node
 * that `stop` names. For an expression, "start" is the moment after its operands. `from` NULL is
 * the kernel's start, `to` NULL is its end, and `stop` may be NULL. A node reaches itself only
 * round a loop. */
bool flow_reaches(const Kernel *kernel, const Node *from, const Node *to, FlowStop stop,
                  const void *data);

/* A FlowStop: a barrier of the block or the grid. */
bool flow_is_block_barrier(const Node *node, const void *data);

/* Whether two threads of a block can run the two nodes between the same two block barriers. */
bool flow_concurrent(const Node *a, const Node *b);
