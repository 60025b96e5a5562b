#pragma once

#include "block.cuh"

namespace unrace
{
// Shows this warp's entry to the others. Whether `test(entry, is_earlier)` holds for any warp's.
template <int Site, class Entry, class Test>
__device__ bool any_warp(unsigned lanes, Entry entry, Test test)
{
    __shared__ Entry slots[32];
    if (leads(lanes))
        slots[rank() / 32] = entry;
    unsigned warps = sync_warps(lanes);
    bool found = false;
#pragma unroll 1
    for (unsigned i = __popc(lanes & ~(~0u << rank() % 32)); i < 32; i += __popc(lanes))
        found |= (warps >> i & 1) && test(slots[i], i < rank() / 32);
    return __any_sync(~0u, found);
}
} // namespace unrace
