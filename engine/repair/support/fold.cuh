#pragma once

#include "block.cuh"

namespace unrace
{
// Combines the values of the lanes in a fixed order, and gives them all the result.
template <class T, class Combine> __device__ T warp_fold(unsigned lanes, T value, Combine combine)
{
    if (__builtin_expect(lanes == ~0u, true)) {
        for (int step = 1; step < 32; step *= 2)
            value = combine(value, (T)__shfl_xor_sync(~0u, value, step));
        return value;
    }
    T all = (T)__shfl_sync(lanes, value, __ffs(lanes) - 1);
#pragma unroll 1
    for (unsigned rest = lanes & (lanes - 1); rest; rest &= rest - 1)
        all = combine(all, (T)__shfl_sync(lanes, value, __ffs(rest) - 1));
    return all;
}

// A bit for each warp that has a thread in which `counts` is true. A barrier must come just before.
__device__ inline unsigned warps_where(bool counts)
{
    __shared__ unsigned warps;
    if (leads(__ballot_sync(~0u, true)))
        atomicExch(&warps, 0);
    __syncthreads();
    if (counts)
        atomicOr(&warps, 1u << rank() / 32);
    __syncthreads();
    return warps;
}
} // namespace unrace
