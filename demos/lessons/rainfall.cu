// Adds up the rain that fell at a region's gauges. Each thread reads one gauge.
#include <cstdio>

__global__ void rainfall(const float *gauges, float *result)
{
    __shared__ float total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    total += gauges[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0)
        *result = total;
}

int main()
{
    const int count = 64;
    float *gauges, *result, expected = 0;
    cudaMallocManaged(&gauges, count * sizeof(float));
    cudaMallocManaged(&result, sizeof(float));
    for (int i = 0; i < count; i++) {
        gauges[i] = 1 + (i * 5 + 2) % 11 * 0.5f; // halves add up exactly, in any order
        expected += gauges[i];
    }

    rainfall<<<1, count>>>(gauges, result);
    cudaDeviceSynchronize();

    printf("%.1f mm, expected %.1f mm\n", *result, expected);
    return *result != expected;
}
