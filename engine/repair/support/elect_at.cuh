#pragma once

#include "warp_elect.cuh"

namespace unrace
{
template <bool Largest, class Key> __device__ bool elect_at(size_t element, bool offers, Key key)
{
    __shared__ size_t elements[32];
    __shared__ Key keys[32];
    unsigned lanes = __ballot_sync(~0u, true);
    bool wins = false;
    for (unsigned rest = __ballot_sync(lanes, offers); rest;) {
        bool peer = __shfl_sync(lanes, element, __ffs(rest) - 1) == element && offers;
        Key best;
        wins |= warp_elect<Largest>(lanes, peer, key, best);
        rest &= ~__ballot_sync(lanes, peer);
    }
    // The warps take turns to show their winners to the others.
    for (unsigned warp = 0; warp < warp_count(); warp++) {
        bool shows = wins && rank() / 32 == warp;
        unsigned slot = __popc(__ballot_sync(lanes, shows) & ~(~0u << rank() % 32));
        if (shows) {
            elements[slot] = element;
            keys[slot] = key;
        }
        for (int i = __syncthreads_count(shows) - 1; wins && i >= 0; i--)
            if (elements[i] == element)
                wins = warp < rank() / 32 ? beats<Largest>(key, keys[i])
                                          : !beats<Largest>(keys[i], key);
        __syncthreads();
    }
    return wins;
}

// For each element, true in the lowest thread that offers it the largest key.
template <class Key> __device__ bool largest_at(const volatile void *element, bool offers, Key key)
{
    return elect_at<true>((size_t)element, offers, key);
}

// For each element, true in the lowest thread that offers it the smallest key.
template <class Key> __device__ bool smallest_at(const volatile void *element, bool offers, Key key)
{
    return elect_at<false>((size_t)element, offers, key);
}
} // namespace unrace
