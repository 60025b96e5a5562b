// Ordinary code that newer architectures build differently, against what the host computes. It has
// no race, and prints the device's properties and the number of wrong results.
#include <cmath>
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/barrier>
#include <cuda_fp8.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

constexpr int THREADS = 256, RESULTS = 8;

__host__ __device__ void compute(unsigned i, unsigned *results)
{
    const unsigned a = i * 2654435761u, b = a * a >> 3, c = ~a * 77;
    const float real = ldexpf((int)(i % 64) - 32.5f + i % 2 / 2.0f, (int)(i / 8) - 19);
    results[0] = __viaddmax_s16x2_relu(a, b, c);
    results[1] = __vimin3_u16x2(a, b, c);
    results[2] = __vimin_s32_relu(a, b);
    results[3] = __nv_fp8_e4m3(real).__x | __nv_fp8_e5m2(real).__x << 8;
    results[4] = __nv_cvt_fp8_to_halfraw(i, __NV_E4M3).x;
    results[5] = __nv_cvt_fp8_to_halfraw(i, __NV_E5M2).x;
    float2 pair = {real * 3 + 1, 2.5f * i + 2};
#if __CUDA_ARCH__ >= 1000
    pair = __ffma2_rn({real, 2.5f}, {3, 1.0f * i}, __fadd2_rn({0.5f, 3}, {0.5f, -1}));
#endif
    memcpy(results + 6, &pair, sizeof pair);
}

__global__ void work(unsigned *results, unsigned *copies)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    alignas(16) __shared__ unsigned tile[THREADS * RESULTS];
    const auto block = cg::this_thread_block();
    cg::invoke_one(block, [&] { init(&barrier, THREADS); });
    block.sync();
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            compute(threadIdx.x, results + threadIdx.x * RESULTS);
        block.sync();
        cuda::memcpy_async(block, tile, results, cuda::aligned_size_t<16>(sizeof tile), barrier);
        barrier.arrive_and_wait();
    }
    for (int i = threadIdx.x; i < THREADS * RESULTS; i += THREADS)
        copies[i] = tile[i];
}

int main()
{
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    unsigned *results, *copies, expected[RESULTS], wrong = 0;
    cudaMalloc(&results, THREADS * sizeof expected);
    cudaMallocManaged(&copies, THREADS * sizeof expected);
    work<<<1, THREADS>>>(results, copies);
    cudaDeviceSynchronize();
    for (int i = 0; i < THREADS * RESULTS; i++) {
        compute(i / RESULTS, expected);
        wrong += copies[i] != expected[i % RESULTS];
    }
    printf("%d.%d, %zu KB, %d threads, %u wrong\n", device.major, device.minor,
           device.sharedMemPerBlockOptin >> 10, device.maxThreadsPerMultiProcessor, wrong);
}
