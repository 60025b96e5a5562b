#pragma once

#include "fold.cuh"

namespace unrace
{
// Combines each thread's value into its element, in a fixed order. Threads may name any elements.
template <class Element, class T, class Combine>
__device__ void merge_at(Element *element, bool changed, T value, Combine combine)
{
    bool commits = false;
    for (unsigned rest = __ballot_sync(~0u, changed); rest;) {
        bool peer = __shfl_sync(~0u, (size_t)element, __ffs(rest) - 1) == (size_t)element;
        unsigned peers = __ballot_sync(~0u, changed && peer);
        if (changed && peer) {
            value = warp_fold(peers, value, combine);
            commits = leads(peers);
        }
        rest &= ~peers;
    }
    for (unsigned warp = 0; warp < warp_count(); warp++) {
        __syncthreads();
        if (commits && rank() / 32 == warp)
            *element = combine(*element, value);
    }
}
} // namespace unrace
