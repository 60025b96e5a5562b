#pragma once

#include "grade.cuh"

namespace unrace
{
template <int Site, class T> __device__ bool elect(bool offers, T grade)
{
    __shared__ T bests[32];
    unsigned lane = rank() % 32, warp = rank() / 32;
    T best = warp_max(offers ? grade : 0);
    unsigned holders = __ballot_sync(~0u, offers && grade == best);
    if (leads(holders ? holders : 1))
        bests[warp] = best;
    auto beaten_by = [&](unsigned other) {
        return other < warp ? bests[other] >= best : bests[other] > best;
    };
    // If all warps are full, and a best of 0 can only mean no offer, each lane looks at one warp.
    if (__builtin_expect(__syncthreads_count(best || !holders) == 32 * (int)warp_count(), true))
        return !__any_sync(~0u, beaten_by(lane) & (lane < warp_count())) && leads(holders);
    bool wins = leads(holders);
#pragma unroll 1
    for (unsigned rest = warps_where(wins); wins && rest; rest &= rest - 1)
        wins = !beaten_by(__ffs(rest) - 1);
    return wins;
}

// True in the lowest thread that offers the largest key.
template <int Site = 0, class Key> __device__ bool largest(bool offers, Key key)
{
    return elect<Site>(offers, grade(key, true));
}

// True in the lowest thread that offers the smallest key.
template <int Site = 0, class Key> __device__ bool smallest(bool offers, Key key)
{
    return elect<Site>(offers, grade(key, false));
}
} // namespace unrace
