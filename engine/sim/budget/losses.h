/* What a run loses when blocks are left out: the values that they would have written, their order
 * with other work, and at last the host's path. */
#pragma once

#include "engine/sim/state.h"

/* Makes these bytes of the region unknown, as if a block that did not run had written them. */
void losses_forget(Region *region, Interval offsets);
/* Likewise all of it, but for what finished blocks of the launch have stored. */
void losses_forget_unstored(const Grid *grid, Region *region);
/* The active lanes cannot go on without a lost value. */
void losses_halt(Warp *warp);
/* Lost values reach the host at this call, which may be NULL. From here on it is *astray*: it may
 * take another path than it would, and what it gives the device is unknown. */
void losses_reach_host(Device *device, const Location *location);
/* Sets what the host gets in place of the lost ones among these bytes. That is not the same in all
 * thread orders, so whatever rests on it shows. */
void losses_stand_in(const Device *device, const Region *region, Interval offsets, uint8_t *target);
