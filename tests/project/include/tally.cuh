#pragma once

// Counts each block's values above the limit. The update of `count` races.
__global__ void tally(const int *values, int limit, int *counts)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    if (values[blockIdx.x * BLOCK + threadIdx.x] > limit)
        count++;
    __syncthreads();
    if (threadIdx.x == 0)
        counts[blockIdx.x] = count;
}
