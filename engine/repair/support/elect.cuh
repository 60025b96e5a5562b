#pragma once

#include "vote.cuh"
#include "warp_elect.cuh"

namespace unrace
{
template <int Site, bool Largest, class Key> __device__ bool elect(bool offers, Key key)
{
    struct Entry {
        Key key;
        bool offers;
    } best;
    unsigned lanes = __ballot_sync(~0u, true);
    bool wins = warp_elect<Largest>(lanes, offers, key, best.key);
    best.offers = __any_sync(lanes, offers);
    bool beaten = any_warp<Site>(lanes, best, [=](Entry other, bool earlier) {
        return other.offers && (earlier ? !beats<Largest>(best.key, other.key)
                                        : beats<Largest>(other.key, best.key));
    });
    return wins && !beaten;
}

// True in the lowest thread that offers the largest key.
template <int Site = 0, class Key> __device__ bool largest(bool offers, Key key)
{
    return elect<Site, true>(offers, key);
}

// True in the lowest thread that offers the smallest key.
template <int Site = 0, class Key> __device__ bool smallest(bool offers, Key key)
{
    return elect<Site, false>(offers, key);
}
} // namespace unrace
