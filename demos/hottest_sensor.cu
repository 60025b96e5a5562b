// Finds the hottest sensor of each rack. One block takes a rack, and one thread a sensor.
#include <algorithm>
#include <cassert>
#include <cstdio>

__global__ void hottest_sensor(const float *readings, float *rack_peaks)
{
    __shared__ float hottest;
    float reading = readings[blockIdx.x * blockDim.x + threadIdx.x];
    hottest = reading;
    __syncthreads();
    if (threadIdx.x == 0)
        rack_peaks[blockIdx.x] = hottest;
}

int main()
{
    const int racks = 4, sensors = 100;
    float *readings, *peaks;
    cudaMallocManaged(&readings, racks * sensors * sizeof(float));
    cudaMallocManaged(&peaks, racks * sizeof(float));
    for (int i = 0; i < racks * sensors; i++)
        readings[i] = 20.0f + (i * 7919 + 311) % 601 / 10.0f;

    hottest_sensor<<<racks, sensors>>>(readings, peaks);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int rack = 0; rack < racks; rack++) {
        const float *first = readings + rack * sensors;
        printf("rack %d: %.1f C\n", rack, peaks[rack]);
        ok = ok && peaks[rack] == *std::max_element(first, first + sensors);
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
