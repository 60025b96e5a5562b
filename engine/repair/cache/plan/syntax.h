/* Small questions about how code is written, and in which types. */
#pragma once

#include "engine/source/tree.h"

/* The innermost statement around `node` that is written in the function `frame`. */
const Node *syntax_statement_in(const Node *node, const Node *frame);
/* Whether it is the statement `target = value;`. */
bool syntax_is_store(const Access *access);

bool syntax_is_asserted(const Variable *variable);
/* Whether node_text() gives this very node. So it does for a macro's argument, even one that the
 * macro uses twice. */
bool syntax_has_own_text(const Node *node);
/* Whether the helpers can shuffle and compare it. */
bool syntax_is_number(const Type *type);
/* Whether a comparison with a `bound` orders keys as their own type does. */
bool syntax_keeps_order(const Type *key, const Type *bound);
