#pragma once

#include "fold.cuh"

namespace unrace
{
// Whether key a goes before key b. A NaN goes last.
template <bool Largest, class Key> __device__ bool beats(Key a, Key b)
{
    return (Largest ? b < a : a < b) || (a == a && !(b == b));
}

// Finds the best key that the lanes offer. True in the lowest lane that offers it.
template <bool Largest, class Key>
__device__ bool warp_elect(unsigned lanes, bool offers, Key key, Key &best)
{
    Key any = (Key)__shfl_sync(lanes, key, __ffs(__ballot_sync(lanes, offers)) - 1);
    best = warp_fold(lanes, offers ? key : any,
                     [](Key a, Key b) { return beats<Largest>(b, a) ? b : a; });
    return leads(__ballot_sync(lanes, offers && !beats<Largest>(best, key)));
}
} // namespace unrace
