// The warps take turns to show their offers, so the barriers are for 32 at a time.
#pragma once

namespace unrace
{
// True in the lowest thread whose offer every thread accepts; if there is none, in the lowest that
// offers. The whole block must call it.
template <class T, class Test> __device__ bool search(bool offers, T offer, Test accepts)
{
    __shared__ __align__(16) unsigned char shown[32][sizeof(T)];
    __shared__ unsigned offered, standing;
    int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, first = -1;
    for (int start = 0; start < int(blockDim.x * blockDim.y * blockDim.z); start += 32) {
        const unsigned lanes = __ballot_sync(~0u, offers && rank / 32 == start / 32);
        if (lanes)
            memcpy(shown[rank % 32], &offer, sizeof(T));
        if (__ffs(lanes) == rank % 32 + 1)
            offered = standing = lanes;
        if (!__syncthreads_or(lanes))
            continue;
        unsigned mine = offered;
        first = first < 0 ? start + __ffs(mine) - 1 : first;
        for (int lane = 0; lane < 32; lane++)
            mine &= mine >> lane & 1 && accepts(*(T *)shown[lane]) ? ~0u : ~(1u << lane);
        atomicAnd(&standing, mine);
        __syncthreads();
        const int found = __ffs(standing);
        if (__syncthreads_or(found))
            return rank == start + found - 1;
    }
    return rank == first;
}
} // namespace unrace
