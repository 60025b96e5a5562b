// Score is int, unsigned or unsigned long long. The first barrier keeps the winner's store from
// those who read the variable before, and the last keeps this call's `best` from the next.
#pragma once

namespace unrace
{
// True in the lowest thread that offers the highest score. The whole block must call it.
template <class Score> __device__ bool elect(bool offers, Score score)
{
    __shared__ Score best;
    const int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    do {
        if (__ffs(__ballot_sync(~0u, offers)) == rank % 32 + 1)
            atomicExch(&best, score);
        __syncthreads();
        if (offers)
            atomicMax(&best, score);
        __syncthreads();
        offers = offers && score == best;
        score = ~rank; // for a second round, if there is a tie
    } while (__syncthreads_count(offers) > 1);
    return offers;
}
} // namespace unrace
