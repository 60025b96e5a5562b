/* Where the write-back can stand. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* Fails if a thread can come to a barrier in the region after it has written. */
bool place_check_no_barrier_inside(Draft *draft);
/* Finds the `returns` and `guards`, or fails if a thread that wrote would miss the write-back. */
bool place_find(Draft *draft);
