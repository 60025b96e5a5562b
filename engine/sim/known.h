/* Which bits of memory are known. Those that nothing has written are not, nor is what is computed
 * from them. They still hold something, at first zeros, so that the run can go on. */
#pragma once

#include "engine/sim/memory.h"

/* The unknown bits of a value of up to 8 bytes. */
typedef struct {
    uint64_t bits;
    Origin origin;
} Doubt;

/* Makes all of it unknown. */
void known_forget(Region *region, Origin origin);
/* Likewise all but the bytes of these Intervals, which stay as they are. */
void known_forget_around(Region *region, const GArray *kept, Origin origin);
/* Likewise only these bytes. */
void known_spoil(Region *region, Interval offsets, Origin origin);
/* Makes these bytes known. */
void known_fill(Region *region, uint64_t offset, size_t size);
/* Likewise only those that nothing has written. */
void known_fill_unset(Region *region, uint64_t offset, size_t size);
/* After a copy. With no `source`, the bytes were the host's. */
void known_copy(Region *target, uint64_t to, const Region *source, uint64_t from, size_t size);
/* The first of these bytes that is unknown for another reason than that nothing wrote it; else the
 * end. */
uint64_t known_find_spoilt(const Region *region, uint64_t offset, uint64_t end);
/* Whether any of these bytes is ORIGIN_SKIPPED. */
bool known_has_skipped(const Region *region, Interval offsets);
/* Whether any of these bytes is known. */
bool known_has_any(const Region *region, uint64_t offset, uint64_t end);

/* These take 1, 2, 4 or 8 bytes. */
Doubt known_load(const Region *region, uint64_t offset, unsigned size);
void known_store(Region *region, uint64_t offset, unsigned size, Doubt doubt);

static inline Doubt doubt_join(Doubt a, Doubt b)
{
    return (Doubt){a.bits | b.bits, MAX(a.bits ? a.origin : 0, b.bits ? b.origin : 0)};
}

/* Of a result any bit of which may depend on any of the source's. */
static inline Doubt doubt_spread(Doubt doubt)
{
    return (Doubt){doubt.bits ? UINT64_MAX : 0, doubt.origin};
}
