/* The race detector: it remembers the accesses to each word, and compares each new one with them.
 */
#pragma once

#include "engine/sim/ops/batch.h"

/* What an access is to the detector. */
typedef enum {
    ROLE_READ,
    ROLE_WRITE,
    ROLE_COPY,  /* a write that is in flight until shadow_land() */
    ROLE_WATCH, /* a volatile read that synchronises: with a flag or an atomic, not with data */
    ROLE_FLAG,  /* a volatile store with no other since a fence */
    ROLE_ATOMIC_READ,
    ROLE_ATOMIC_WRITE,
} Role;

/* A store or an atomic, just before it is made. */
typedef struct {
    unsigned lane;
    uint64_t value; /* the first 8 bytes */
    bool changes;   /* memory holds something else */
    bool is_unknown;
} Write;

/* What the detector needs for one launch. */
Shadow *shadow_new(void);
void shadow_free(Shadow *shadow);
/* Forgets all accesses, so that threads can be numbered from the start again. */
void shadow_forget(Memory *memory);

/* Call it when a block has ended. Once marks take much room, each word keeps only enough of those
 * of finished blocks that a race on it is still found, though not on every line. */
void shadow_tidy(const Grid *grid, const GPtrArray *resident);

/* The number of the batch's site. */
unsigned shadow_site(const Batch *batch);

/* These do nothing in a kernel that is not checked. */
void shadow_read(const Batch *batch, Lanes lanes, Role role);
void shadow_write(const Batch *batch, Role role, Write write);
/* Makes the lane's ROLE_COPY to these bytes a write at this time. */
void shadow_land(const Warp *warp, unsigned lane, const Region *region, uint64_t offset,
                 unsigned size, uint32_t time);
