/* Chooses the cheapest set of gaps that closes a set of demands. */
#pragma once

#include "engine/repair/order/gap.h"

/* Which gap closes which demand. It borrows both arrays. */
typedef struct Cover Cover;

Cover *cover_new(const GArray *gaps, const GArray *demands);
void cover_free(Cover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cover, cover_free)

/* Whether any one gap closes the demand. */
bool cover_is_possible(const Cover *cover, const Demand *demand);
/* Appends to `chosen` the Gaps for `wanted`: Demands of the cover's array, each possible. */
void cover_choose(const Cover *cover, const GPtrArray *wanted, GArray *chosen);
