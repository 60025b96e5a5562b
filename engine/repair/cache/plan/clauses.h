/* Splits the asserts that speak of overwritten parts into clauses. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

bool clauses_find(Draft *draft);
