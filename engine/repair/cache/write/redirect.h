/* Declares the copies, and sends the region's accesses to them. */
#pragma once

#include "engine/repair/cache/plan/draft.h"
#include "engine/repair/edit/rewrite.h"

void redirect_accesses(Draft *draft, Rewrite *rewrite);
