#pragma once

#include "first.cuh"

namespace unrace
{
template <class T> __device__ T shuffle(T value, int lane)
{
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned &word : words)
        word = __shfl_sync(~0u, word, lane);
    memcpy(&value, words, sizeof(T));
    return value;
}

// Whether this thread has an offer that its whole warp accepts.
template <class T, class Test> __device__ bool warp_accepts(bool offers, T offer, Test accepts)
{
    for (unsigned rest = __ballot_sync(~0u, offers); rest; rest &= rest - 1)
        if (!__all_sync(~0u, accepts(shuffle(offer, __ffs(rest) - 1))) && leads(rest))
            offers = false;
    return offers;
}

// True in the lowest thread whose offer every thread accepts; if there is none, in the lowest that
// offers. The warps take turns to show the block those offers that they accept themselves.
template <class T, class Test> __device__ bool accepted(bool offers, T offer, Test accepts)
{
    __shared__ __align__(16) unsigned char shown[32][sizeof(T)];
    __shared__ unsigned rejected;
    bool open = warp_accepts(offers, offer, accepts);
    for (unsigned warp = 0; warp < warp_count(); warp++) {
        bool shows = open && rank() / 32 == warp;
        int slot = __popc(__ballot_sync(~0u, shows) & ~(~0u << rank() % 32));
        if (shows)
            memcpy(shown[slot], &offer, sizeof(T));
        if (shows && slot == 0)
            rejected = 0;
        unsigned mine = 0;
        for (int i = __syncthreads_count(shows) - 1; i >= 0; i--) {
            T tried = offer;
            memcpy(&tried, shown[i], sizeof(T));
            mine |= accepts(tried) ? 0 : 1u << i;
        }
        if (mine)
            atomicOr(&rejected, mine);
        __syncthreads();
        bool wins = shows && slot == __ffs(~rejected) - 1;
        if (__syncthreads_or(wins))
            return wins;
    }
    return first<-1>(offers);
}
} // namespace unrace
