#pragma once

#include "fold.cuh"

namespace unrace
{
// Combines the values of all threads in a fixed order. True in the one thread that gets the result.
template <class T, class Combine> __device__ bool merge(T &value, Combine combine)
{
    __shared__ __align__(16) T slots[32];
    unsigned lanes = __ballot_sync(~0u, true), warp = rank() / 32;
    value = warp_fold(lanes, value, combine);
    if (leads(lanes))
        slots[warp] = value;
    if (__builtin_expect(__syncthreads_count(true) == int(blockDim.x * blockDim.y * blockDim.z),
                         true)) {
        if (rank() != 0)
            return false;
#pragma unroll
        for (unsigned i = 1; i < 32 && (i % 8 || i < warp_count()); i++) {
            T both = combine(value, slots[i]);
            value = i < warp_count() ? both : value;
        }
        return true;
    }
    unsigned warps = warps_where(leads(lanes)); // some threads have returned
    if (!leads(lanes) || (int)warp != __ffs(warps) - 1)
        return false;
#pragma unroll 1
    while (warps &= warps - 1)
        value = combine(value, slots[__ffs(warps) - 1]);
    return true;
}
} // namespace unrace
