/* Chooses the cheapest set of points that closes a set of constraints. */
#pragma once

#include "engine/repair/barrier/insertion_point.h"

/* Which point closes which constraint. It borrows both arrays. */
typedef struct Cover Cover;

Cover *cover_new(const GArray *points, const GArray *constraints);
void cover_free(Cover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cover, cover_free)

/* Whether any one point closes the constraint. */
bool cover_is_possible(const Cover *cover, const Constraint *constraint);
/* The Constraints that the point at this index closes. */
const GPtrArray *cover_closed_by(const Cover *cover, unsigned point);
/* Appends to `chosen` the InsertionPoints for `wanted`: Constraints of the cover's array, each
 * possible. */
void cover_choose(const Cover *cover, const GPtrArray *wanted, GArray *chosen);
