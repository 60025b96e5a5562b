// Lets heat spread along a rod: at each step, a cell moves towards its neighbours' mean.
#include <cmath>
#include <cstdio>
#include <vector>

__global__ void heat_step(float *rod, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n - 1)
        rod[i] = 0.5f * rod[i] + 0.25f * (rod[i - 1] + rod[i + 1]);
}

int main()
{
    const int n = 256, steps = 4;
    float *rod;
    cudaMallocManaged(&rod, n * sizeof(float));
    for (int i = 0; i < n; i++)
        rod[i] = i % 32 ? 20.0f : 500.0f;
    std::vector<float> expected(rod, rod + n);

    for (int step = 0; step < steps; step++) {
        heat_step<<<n / 64, 64>>>(rod, n);
        std::vector<float> old = expected;
        for (int i = 1; i < n - 1; i++)
            expected[i] = 0.5f * old[i] + 0.25f * (old[i - 1] + old[i + 1]);
    }
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    printf("the middle is at %.1f C\n", rod[n / 2]);
    for (int i = 0; i < n; i++)
        ok = ok && fabsf(rod[i] - expected[i]) < 1e-3f;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
