/* Bulk copies and wgmma reach memory through the async proxy. An ordinary store is ordered before
 * such an access only if a proxy fence lies between the two, in whichever thread. */
#pragma once

#include "engine/sim/state.h"

/* For the active lanes; STATE_GENERIC fences all memory. */
void proxies_fence(Warp *warp, StateSpace space);
/* Whether a fence comes after the store, and before what the lane does now. */
bool proxies_are_bridged(const Warp *warp, unsigned lane, Past store, bool is_shared);
/* Call it when the block's shared memory has gone. */
void proxies_forget(const Block *block);
