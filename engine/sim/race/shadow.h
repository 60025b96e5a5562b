/* The race detector: it remembers the accesses to each word, and compares each new one with them.
 */
#pragma once

#include "engine/sim/ops/reference.h"
#include "engine/sim/race/marks.h"

/* The number of the batch's site. */
unsigned shadow_site(const Batch *batch);

/* What the batch's accesses are, if they take whole words. */
Sort shadow_sort(const Batch *batch, Role role);

/* These do nothing in a kernel that is not checked. */
void shadow_read(const Batch *batch, Lanes lanes, Role role);
/* `writes` has one for each of the lanes, in their order. */
void shadow_write(const Batch *batch, Role role, const Write *writes, Lanes lanes);
/* Marks the block's reads that were put off, before its order changes. */
void shadow_catch_up(const Block *block);
/* From now on reads need no marks in the regions that no thread of the launch can write. */
void shadow_spare(Grid *grid);
/* Makes the lane's ROLE_COPY to these bytes a write at this time. */
void shadow_land(const Warp *warp, unsigned lane, const Region *region, uint64_t offset,
                 unsigned size, uint32_t time);
