/* Small questions about the shape of statements, which several parts of the cache repair ask. */
#pragma once

#include "engine/source/tree.h"

/* `for (int i = start; i < bound; i++)`, or the same range downwards, where nothing else
 * changes i. */
typedef struct {
    const Node *loop, *bound;
    gint64 start;
    bool inclusive; /* the test is <= */
} Counter;

/* Whether the expression is the counter of a loop around it. */
bool shape_counter(const Node *expression, Counter *counter);

/* Whether it is the `item` of `for (item : range)`. */
bool shape_is_range_variable(const Variable *variable);
/* Whether the node, which may be NULL, is the variable's name. */
bool shape_names(const Node *node, const Variable *variable);
/* Whether the variable is changed at or below the node. */
bool shape_writes(const Node *node, const Variable *variable);

/* The sibling `offset` statements further on in a block, or NULL. */
const Node *shape_sibling(const Node *statement, int offset);
bool shape_is_jump(const Node *node);
/* Whether `node` runs each time that `outer`, which contains it, does. */
bool shape_always_runs(const Node *node, const Node *outer);
/* The innermost statement around `node` that is written in the function `frame`. */
const Node *shape_statement_in(const Node *node, const Node *frame);
/* Whether it is the statement `target = value;`. */
bool shape_is_store(const Access *access);

bool shape_is_asserted(const Variable *variable);
/* Whether its value depends only on things that never change: no memory, no assigned locals. */
bool shape_is_fixed(const Node *expression);
/* Whether node_text() gives this very node. So it does for a macro's argument, even one that the
 * macro uses twice. */
bool shape_has_own_text(const Node *node);
/* Whether the helpers can shuffle and compare it. */
bool shape_is_number(const Type *type);
/* Whether a comparison with a `bound` orders keys as their own type does. */
bool shape_keeps_order(const Type *key, const Type *bound);
