// A butterfly in which a lane reads from any lane of the other half that has not returned. The
// warps that are left then take slots in the order in which they come.
#pragma once

namespace unrace
{
// Combines the threads' values; true in the one that gets the result. The whole block must call it.
template <class T, class Combine> __device__ bool merge(T &value, Combine combine)
{
    __shared__ T slots[32];
    __shared__ int taken;
    const int lane = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
    const unsigned lanes = __ballot_sync(~0u, true);
    for (int step = 1; step < 32; step *= 2) {
        const unsigned others = lanes & ((1u << step) - 1) << ((lane ^ step) & -step);
        const T other = (T)__shfl_sync(lanes, value, others ? __ffs(others) - 1 : lane);
        value = others ? combine(value, other) : value;
    }
    const bool leads = lane == __ffs(lanes) - 1;
    if (leads)
        atomicExch(&taken, 0);
    const int warps = __syncthreads_count(leads), slot = leads ? atomicAdd(&taken, 1) : -1;
    if (slot > 0)
        slots[slot] = value;
    __syncthreads();
    for (int i = 1; slot == 0 && i < warps; i++)
        value = combine(value, slots[i]);
    return slot == 0;
}
} // namespace unrace
