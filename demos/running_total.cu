// Turns each year's daily rainfall into the total so far, in place.
#include <cstdio>

constexpr int DAYS = 365;

__global__ void running_total(int *rainfall)
{
    __shared__ int total[DAYS];
    int day = threadIdx.x;
    total[day] = rainfall[blockIdx.x * DAYS + day];
    __syncthreads();
    for (int span = 1; span < DAYS; span *= 2) {
        if (day >= span)
            total[day] += total[day - span];
        __syncthreads();
    }
    rainfall[blockIdx.x * DAYS + day] = total[day];
}

static int millimetres(int day)
{
    return day * day % 11;
}

int main()
{
    const int years = 2;
    int *rainfall;
    cudaMallocManaged(&rainfall, years * DAYS * sizeof(int));
    for (int i = 0; i < years * DAYS; i++)
        rainfall[i] = millimetres(i);

    running_total<<<years, DAYS>>>(rainfall);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int year = 0; year < years; year++) {
        int so_far = 0;
        for (int i = year * DAYS; i < (year + 1) * DAYS; i++) {
            so_far += millimetres(i);
            ok = ok && rainfall[i] == so_far;
        }
        printf("year %d: %d mm\n", year, rainfall[(year + 1) * DAYS - 1]);
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
