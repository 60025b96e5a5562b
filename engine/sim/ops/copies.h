/* Asynchronous copies into shared memory. One is in flight until its thread, or a barrier object,
 * has waited for it. Any access to its target meanwhile is a race, even by that thread. */
#pragma once

#include "engine/sim/state.h"

/* Starts the copy of an instruction whose operands begin with the target, the source and any size
 * in steps of 16. Returns the lanes that are doomed. */
Lanes copies_start_bulk(Warp *warp, const Instruction *instruction);
/* The copies that the lane has started so far will land when the barrier object's phase ends. */
void copies_tie(Warp *warp, unsigned lane, const void *barrier);
void copies_land_tied(Block *block, const void *barrier);
/* Lands whatever the warp's threads have left in flight, and frees what it took to know that. */
void copies_finish(Warp *warp);
