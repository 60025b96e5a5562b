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
    return lanes << (31 - rank() % 32) == 1u << 31;
}
} // namespace unrace
