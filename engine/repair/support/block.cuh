#pragma once

// Every thread of the block that has not returned must call these helpers together. Calls that no
// barrier separates need different Site numbers, which give them different shared memory.
namespace unrace
{
__device__ inline unsigned rank()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline unsigned warp_count()
{
    return (blockDim.x * blockDim.y * blockDim.z + 31) / 32;
}

// Whether this is the lowest of the lanes.
__device__ inline bool leads(unsigned lanes)
{
    return (lanes & (0u - lanes)) == 1u << rank() % 32;
}

// A barrier. Returns a bit for each warp that has not returned; `lanes` are this warp's threads.
__device__ inline unsigned sync_warps(unsigned lanes)
{
    if (__syncthreads_count(leads(lanes)) == (int)warp_count())
        return ~0u >> (32 - warp_count());
    unsigned warps = 0;
    for (unsigned warp = 0; warp < warp_count(); warp++)
        warps |= __syncthreads_or(rank() / 32 == warp) ? 1u << warp : 0u;
    return warps;
}
} // namespace unrace
