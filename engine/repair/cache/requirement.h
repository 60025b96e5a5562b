/* Requirements that the user types: where they go, and whether a write-back can use them. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/patch.h"

/* The statement that ends the race's region. A requirement can use the names in scope there. NULL
 * if the race has no region. */
const Node *cache_requirement_place(const Race *race);

/* Adds an assert for each of `requirements` (char *) at the region's end, and <cassert> if it is
 * missing. */
Patch *cache_insert_requirements(const Race *race, const GPtrArray *requirements, GError **error);

/* In a program that already has the assert: fails if it does not mention the variable, has side
 * effects, or needs a value that is computed after the region. */
bool cache_check_requirement(const Race *race, const char *requirement, GError **error);
