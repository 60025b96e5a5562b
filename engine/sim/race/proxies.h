/* Bulk copies and wgmma reach memory through the async proxy. An ordinary access is ordered before
 * theirs only if a proxy fence lies between the two, in whichever thread.
 *
 * A read needs none once it has been *performed*, in the words of the PTX manual: its value has
 * left memory. A thread's barriers and fences promise that, and so does a wgmma that takes a factor
 * from its registers. An arrival on a barrier object does not. CUTLASS draws the same line. */
#pragma once

#include "engine/sim/state.h"

/* For the active lanes; STATE_GENERIC fences all memory. */
void proxies_fence(Warp *warp, StateSpace space);
/* The active lanes' earlier reads have been performed. */
void proxies_perform_reads(Warp *warp);
/* Whether the access, which happens before what the lane does now, does so for the proxy too. */
bool proxies_are_bridged(const Warp *warp, unsigned lane, Past access, bool is_read,
                         bool is_shared);
/* Call it when the block's shared memory has gone. */
void proxies_forget(const Block *block);
