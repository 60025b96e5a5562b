#pragma once

#include "broadcast.cuh"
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

template <class T> __device__ bool same_bytes(const T &a, const T &b)
{
    bool same = true;
    for (unsigned i = 0; i < sizeof(T); i++)
        same &= ((const char *)&a)[i] == ((const char *)&b)[i];
    return same;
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
// offers. Only the offers that their own warp accepts are shown to the block, each value once.
template <class T, class Test> __device__ bool accepted(bool offers, T offer, Test accepts)
{
    bool open = warp_accepts(offers, offer, accepts);
    while (__syncthreads_or(open)) {
        bool mine = first<-1>(open);
        T tried = broadcast(mine, offer);
        if (__syncthreads_and(accepts(tried)))
            return mine;
        open = open && !mine && !same_bytes(offer, tried);
    }
    return first<-1>(offers);
}
} // namespace unrace
