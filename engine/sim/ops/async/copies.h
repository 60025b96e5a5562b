/* Asynchronous copies into shared memory. One is in flight until its thread, or a barrier object,
 * has waited for it. Any access to its target meanwhile is a race, even by that thread. */
#pragma once

#include "engine/sim/state.h"

/* The copies that the lane has started so far will land when this phase of a barrier object ends.
 */
void copies_tie(Warp *warp, unsigned lane, Completion phase);
void copies_land_tied(Block *block, Completion phase);
/* Lands whatever the warp's threads have left in flight, and frees what it took to know that. */
void copies_finish(Warp *warp);
