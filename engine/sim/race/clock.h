/* Vector clocks over all the threads of a launch: for each, the time before which its accesses are
 * known to have happened. Clocks never change and share their structure, so one that passes through
 * a lock from thread to thread costs each only the part that it adds. NULL knows nothing. */
#pragma once

#include "engine/sim/bits.h"

typedef struct Clock Clock;

/* What is known of one warp. */
typedef struct {
    uint32_t lanes[WARP_SIZE];
    uint32_t atomics[WARP_SIZE]; /* a later time, which holds only for atomics and flags */
    uint32_t block;              /* of a block's first warp: a time that holds for all the block */
} Times;

/* A clock that knows of only one of the launch's `warp_count` warps. */
Clock *clock_new(uint32_t warp, uint32_t warp_count, const Times *times);
void clock_unref(Clock *clock);
/* Replaces `*clock` by one that also knows all that `other` does. */
void clock_learn(Clock **clock, Clock *other);
/* Never NULL. */
const Times *clock_times(const Clock *clock, uint32_t warp);
