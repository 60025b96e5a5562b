#pragma once

#include "fold.cuh"

namespace unrace
{
// Combines the values of all threads in a fixed order. True in the one thread that gets the result.
template <class T, class Combine> __device__ bool merge(T &value, Combine combine)
{
    __shared__ __align__(16) T slots[32];
    unsigned lanes = __ballot_sync(~0u, true);
    value = warp_fold(lanes, value, combine);
    if (leads(lanes))
        slots[rank() / 32] = value;
    unsigned others = sync_warps(lanes) & ~(1u << rank() / 32);
    if (!leads(lanes) || others & ~(~0u << rank() / 32))
        return false;
    for (unsigned base = 0; others; base += 8, others >>= 8) {
#pragma unroll
        for (unsigned i = 0; i < 8; i++) {
            T both = combine(value, slots[base + i]);
            value = others >> i & 1 ? both : value;
        }
    }
    return true;
}
} // namespace unrace
