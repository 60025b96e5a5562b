#pragma once

#include "grade.cuh"
#include "vote.cuh"

namespace unrace
{
template <int Site, class T> __device__ bool elect(bool offers, T grade)
{
    struct __align__(8) Entry
    {
        T grade;
        int offers;
    };
    unsigned lanes = __ballot_sync(~0u, true);
    T best = warp_max(lanes, offers ? grade : 0);
    unsigned holders = __ballot_sync(~0u, offers && grade == best);
    bool beaten = any_warp<Site>(lanes, Entry{best, holders != 0}, [=](Entry other, bool earlier) {
        return other.offers & (earlier ? other.grade >= best : other.grade > best);
    });
    return leads(holders) && !beaten;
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
