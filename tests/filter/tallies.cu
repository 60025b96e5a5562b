// Two races, in a program that refuses to be simulated whole.
#include <cstdio>
#include <cstdlib>

__global__ void tally(int *counts)
{
    __shared__ int keys[64];
    keys[threadIdx.x] = (blockIdx.x + threadIdx.x) % 4;
    counts[keys[63 - threadIdx.x] & 3] += 1;
}

int main()
{
    if (getenv("UNRACE_SIM_RECORDS"))
        return 1;
    int *counts, first = 0;
    cudaMalloc(&counts, 4 * sizeof *counts);
    cudaMemset(counts, 0, 4 * sizeof *counts);
    tally<<<3, 64>>>(counts);
    cudaMemcpy(&first, counts, sizeof first, cudaMemcpyDeviceToHost);
    puts(first == 48 ? "PASS" : "FAIL");
    return first != 48;
}
