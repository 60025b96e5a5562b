#pragma once

#include "fold.cuh"

namespace unrace
{
// Combines the values of all threads in a fixed order. True in the one thread that gets the result.
template <class T, class Combine> __device__ bool merge(T &value, Combine combine)
{
    __shared__ T slots[32];
    unsigned lanes = __ballot_sync(~0u, true);
    value = warp_fold(lanes, value, combine);
    if (leads(lanes))
        slots[rank() / 32] = value;
    unsigned warps = sync_warps(lanes);
    if (!leads(lanes) || (int)rank() / 32 != __ffs(warps) - 1)
        return false;
    for (unsigned rest = warps & (warps - 1); rest; rest &= rest - 1)
        value = combine(value, slots[__ffs(rest) - 1]);
    return true;
}
} // namespace unrace
