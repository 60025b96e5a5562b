/* The race detector: it remembers the accesses to each word, and compares each new one with them.
 */
#pragma once

#include "engine/sim/ops/batch.h"
#include "engine/sim/race/marks.h"

/* A store or an atomic, just before it is made. */
typedef struct {
    unsigned lane;
    uint64_t value; /* the first 8 bytes */
    bool changes;   /* memory holds something else */
    bool is_unknown;
} Write;

/* The number of the batch's site. */
unsigned shadow_site(const Batch *batch);

/* What the batch's accesses are, if they take whole words. */
Sort shadow_sort(const Batch *batch, Role role);

/* These do nothing in a kernel that is not checked. */
void shadow_read(const Batch *batch, Lanes lanes, Role role);
void shadow_write(const Batch *batch, Role role, Write write);
/* Makes the lane's ROLE_COPY to these bytes a write at this time. */
void shadow_land(const Warp *warp, unsigned lane, const Region *region, uint64_t offset,
                 unsigned size, uint32_t time);
