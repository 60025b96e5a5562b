/* Works a draft out, in stages. Each fills in more of it, or gives the reason why it cannot and
 * returns false. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* For the region around `seed`. The draft is complete unless it has a `refusal`. */
Draft *plan_draft(const RepairRequest *request, Reading reading, const Access *seed);
/* The same, with only its region and paths. */
Draft *plan_begin(const RepairRequest *request, Reading reading, const Access *seed);
