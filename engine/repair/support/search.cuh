#pragma once

namespace unrace
{
// True in the lowest thread whose offer every thread accepts; if there is none, in the lowest that
// offers. The whole block must call it.
template <class T, class Test> __device__ bool search(bool offers, T offer, Test accepts)
{
    __shared__ __align__(16) unsigned char shown[sizeof(T)];
    const int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int first = -1;
    for (int turn = 0; turn < int(blockDim.x * blockDim.y * blockDim.z); turn++) {
        if (offers && rank == turn)
            memcpy(shown, &offer, sizeof(T));
        if (!__syncthreads_or(offers && rank == turn))
            continue;
        T tried = offer;
        memcpy(&tried, shown, sizeof(T));
        if (__syncthreads_and(accepts(tried)))
            return rank == turn;
        first = first < 0 ? turn : first;
    }
    return rank == first;
}
} // namespace unrace
