#pragma once

#include "block.cuh"

namespace unrace
{
// True in the lowest thread whose offer passes; if none does, in the lowest that offers.
template <int Site = 0> __device__ bool first(bool offers, bool passes = true)
{
    __shared__ unsigned lowest;
    unsigned ticket = rank() + (passes ? 0 : 1024);
    unsigned passing = __ballot_sync(~0u, offers && passes), offering = __ballot_sync(~0u, offers);
    bool bids = leads(passing ? passing : offering);
    if (bids)
        atomicExch(&lowest, ~0u);
    __syncthreads();
    if (bids)
        atomicMin(&lowest, ticket);
    __syncthreads();
    return bids && ticket == lowest;
}
} // namespace unrace
