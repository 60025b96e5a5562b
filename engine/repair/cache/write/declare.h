/* The locals of a cache: the copies with their first values, and the records of the writes. */
#pragma once

#include "engine/repair/cache/plan/draft.h"
#include "engine/repair/edit/rewrite.h"

/* Names and declares them. False if the declarations have taken the place of all the region's
 * accesses, so that none is left to redirect. */
bool declare_copies(Draft *draft, Rewrite *rewrite);
/* The store that becomes the copy's declaration, as in `int peak_cache = mine;`; or NULL. */
const Path *declare_opening_store(const Draft *draft, const Copy *copy);
/* The array bounds of the part's flag, or "". */
const char *declare_flag_bounds(const Draft *draft, const Part *part);
