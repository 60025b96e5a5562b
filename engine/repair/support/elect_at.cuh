#pragma once

#include "grade.cuh"

namespace unrace
{
template <class T> __device__ bool elect_at(size_t element, bool offers, T grade)
{
    __shared__ size_t elements[32];
    __shared__ T grades[32];
    bool wins = false;
    for (unsigned rest = __ballot_sync(~0u, offers); rest;) {
        bool peer = __shfl_sync(~0u, element, __ffs(rest) - 1) == element && offers;
        T best = warp_max(peer ? grade : 0);
        wins |= leads(__ballot_sync(~0u, peer && grade == best));
        rest &= ~__ballot_sync(~0u, peer);
    }
    // The warps take turns to show their winners to the others.
    for (unsigned warp = 0; warp < warp_count(); warp++) {
        bool shows = wins && rank() / 32 == warp;
        unsigned slot = __popc(__ballot_sync(~0u, shows) & ~(~0u << rank() % 32));
        if (shows) {
            elements[slot] = element;
            grades[slot] = grade;
        }
        for (int i = __syncthreads_count(shows) - 1; wins && i >= 0; i--)
            if (elements[i] == element)
                wins = warp < rank() / 32 ? grade > grades[i] : grade >= grades[i];
        __syncthreads();
    }
    return wins;
}

// For each element, true in the lowest thread that offers it the largest key.
template <class Key> __device__ bool largest_at(const volatile void *element, bool offers, Key key)
{
    return elect_at((size_t)element, offers, grade(key, true));
}

// For each element, true in the lowest thread that offers it the smallest key.
template <class Key> __device__ bool smallest_at(const volatile void *element, bool offers, Key key)
{
    return elect_at((size_t)element, offers, grade(key, false));
}
} // namespace unrace
