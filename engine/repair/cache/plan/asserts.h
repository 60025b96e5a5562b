/* The asserts that are a region's requirements. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* Those that follow the region and mention a copy: NODE_ASSERT. */
GPtrArray *asserts_find(const Draft *draft);
/* Fails if the write-back could not evaluate the expression, which is at or in `assertion`. */
bool asserts_check_usable(Draft *draft, const Node *expression, const Node *assertion);
/* Whether the assert is the one that was inserted for this typed requirement. */
bool asserts_is_typed(const Node *assertion, const char *requirement);
/* Whether it is that for any of the requirements on the draft's variables. */
bool asserts_has_typed(const Draft *draft, const Node *assertion);
