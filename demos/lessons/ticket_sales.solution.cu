// Adds up ticket sales. Each block adds up one town, and the last to finish adds up the towns.
#include <cstdio>

constexpr int TOWNS = 4, SHOPS = 64;

__device__ int town_sales[TOWNS];
__device__ int finished;

__global__ void ticket_sales(const int *sales, int *total)
{
    __shared__ int town;
    if (threadIdx.x == 0)
        town = 0;
    __syncthreads();
    atomicAdd(&town, sales[blockIdx.x * SHOPS + threadIdx.x]);
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    town_sales[blockIdx.x] = town;
    __threadfence();
    // The block that counts last knows that the others are done.
    if (atomicAdd(&finished, 1) == TOWNS - 1) {
        __threadfence();
        int sum = 0;
        for (int i = 0; i < TOWNS; i++)
            sum += town_sales[i];
        *total = sum;
    }
}

int main()
{
    int *sales, *total, expected = 0;
    cudaMallocManaged(&sales, TOWNS * SHOPS * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    *total = 0;
    for (int i = 0; i < TOWNS * SHOPS; i++)
        expected += sales[i] = 3 + i * 11 % 40;

    ticket_sales<<<TOWNS, SHOPS>>>(sales, total);
    cudaDeviceSynchronize();

    printf("%d tickets, expected %d\n", *total, expected);
    return *total != expected;
}
