/* The cache with no write-back: the variable itself becomes each thread's own. */
#pragma once

#include "engine/repair/cache/draft.h"

/* Whether every thread reads only what it wrote, and nothing outside the kernel reads it. */
bool private_fits(const Race *race, bool across_barriers);
/* Moves the race's variable to local memory, if its declaration allows it. */
bool private_rewrite(const Draft *draft, Rewrite *rewrite);
