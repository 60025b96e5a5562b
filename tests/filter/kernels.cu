// A kernel's name says what the filter must make of it: clear it by itself, leave it to the
// simulator to acquit, or have the simulator convict it. The program refuses to be simulated whole.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <cstdlib>

constexpr int BLOCKS = 3, THREADS = 64, WORDS = 1024, FAR = 16 * WORDS;
#define KERNEL(name) __global__ void name(int *a)
#define T threadIdx.x
#define I (blockIdx.x * THREADS + T)

__device__ unsigned arrivals;
__constant__ int mask;

// clang-format off
KERNEL(clear_barrier) { __shared__ int s[THREADS]; s[T] = T; __syncthreads(); a[I] = s[THREADS - 1 - T]; }
KERNEL(clear_counting_barrier) { a[I] = 1; if (__syncthreads_count(T) > 0) a[WORDS / 2 + I] = a[I ^ 32]; }
KERNEL(clear_warp_barrier) { __shared__ int s[THREADS]; s[T] = T; __syncwarp(); a[I] = s[T ^ 1]; }
KERNEL(clear_bytes) { ((char *)a)[I] = 1; }
KERNEL(clear_halves) { __shared__ short s[THREADS]; s[T] = T; a[I] = s[T]; }
KERNEL(clear_atomics) { atomicAdd(a, a[1]); }
KERNEL(clear_early_exit) { if (T >= 40) return; a[I] = 1; __syncthreads(); a[WORDS / 2 + I] = a[blockIdx.x * THREADS]; }
KERNEL(clear_copy) {
    __shared__ int s[2][THREADS];
    for (int i = 0; i < 2; i++) { __pipeline_memcpy_async(&s[i][T], a + T, 4); __pipeline_commit(); }
    __pipeline_wait_prior(1); __syncthreads(); a[WORDS / 2 + I] = s[0][T ^ 32]; __pipeline_wait_prior(0);
}
KERNEL(clear_matrix) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half s[16 * 16];
    for (int i = T; i < 256; i += THREADS) s[i] = __ushort_as_half(0);
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> f; load_matrix_sync(f, s, 16); a[I] = __half_as_ushort(f.x[0]);
}

KERNEL(clear_halves_of_a_warp) { if (T % 32 < 16) for (int i = 0; i < 4; i++) a[I] += 1; else for (int i = 0; i < 4; i++) a[WORDS / 2 + I] -= 1; __syncthreads(); }

KERNEL(acquitted_fence) {
    if (T > 0) return;
    a[blockIdx.x] = 1; __threadfence();
    if (atomicInc(&arrivals, BLOCKS - 1) == BLOCKS - 1) { __threadfence(); a[BLOCKS] = a[0] + a[1] + a[2]; }
}
KERNEL(acquitted_half_warp) { __shared__ int s[THREADS]; s[T] = T; __syncwarp(T & 16 ? 0xffff0000 : 0xffff); a[I] = s[T ^ 1]; }

KERNEL(racy_reuse) { __shared__ int s[THREADS]; for (int i = 0; i < 2; i++) { s[T] = T + i; __syncthreads(); a[I] = s[T ^ 32]; } }
KERNEL(racy_blocks) { if (T == 0 && blockIdx.x != 1) a[7] += 1; }
KERNEL(racy_after_barrier) { if (I == 0) a[0] = 5; __syncthreads(); a[1 + I] = a[0]; }
KERNEL(racy_readers) { const int seen = a[0]; if (I == BLOCKS * THREADS - 1) a[0] = seen + 1; }
KERNEL(racy_other_warp) { __shared__ int s[THREADS]; s[T] = T; __syncwarp(); a[I] = s[T ^ 1] + s[T ^ 32]; }
KERNEL(racy_other_half) { __shared__ int s[THREADS]; s[T] = T; __syncwarp(T & 16 ? 0xffff0000 : 0xffff); a[I] = s[T ^ 16]; }
KERNEL(racy_named_barrier) { __shared__ int s[THREADS]; s[T] = T; asm volatile("bar.sync %0, 32;" ::"r"(1 + T / 32)); a[I] = s[T ^ 32]; }
KERNEL(racy_byte_in_word) { if (I == 0) a[1] = 3; if (I == 70) ((char *)a)[6] = 1; }
KERNEL(racy_vector) { if (I == 0) *(int4 *)a = {1, 2, 3, 4}; if (I == 1) a[8] = a[3]; }
KERNEL(racy_plain_and_atomic) { if (I == 9) a[1] = a[0]; else atomicAdd(a, 1); }
KERNEL(racy_block_scope) { atomicAdd_block(a, 1); }
KERNEL(racy_copy) {
    __shared__ int s[2][THREADS];
    for (int i = 0; i < 2; i++) { __pipeline_memcpy_async(&s[i][T], a + T, 4); __pipeline_commit(); }
    __pipeline_wait_prior(1); __syncthreads(); a[WORDS / 2 + I] = s[1][T]; __pipeline_wait_prior(0);
}
KERNEL(racy_matrix) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half s[16 * 16];
    if (T == 40) s[255] = __ushort_as_half(0);
    fragment<matrix_a, 16, 16, 16, half, row_major> f; if (T < 32) load_matrix_sync(f, s, 16);
}
// The fence's suspects come first, and are acquitted.
KERNEL(racy_beside_fence) {
    if (T > 0) return;
    a[blockIdx.x] = 1; __threadfence();
    if (atomicInc(&arrivals, BLOCKS - 1) == BLOCKS - 1) { __threadfence(); a[BLOCKS] = a[0] + a[1] + a[2]; }
    a[9] = blockIdx.x;
}
// It spoils its own input, so a capture must hold what it started with.
KERNEL(racy_once) { if (a[I] == 0) a[WORDS - 1] = I; a[I] = 1; }
// These repeat three clean launches, but for the data or a constant.
KERNEL(racy_with_new_data) { a[WORDS / 2 + I + a[I]] = I; }
KERNEL(racy_with_new_constant) { a[I & ~mask] = I; }
__device__ int twice(int value) { return 2 * value; }
KERNEL(racy_with_new_data_in_a_call) { a[WORDS / 2 + I + twice(a[I])] = I; }
KERNEL(racy_with_new_data_in_a_branch) { if (a[I] != 0 || I == 0) a[WORDS / 2] = I; }
KERNEL(racy_with_new_data_on_the_stack) { int own[2] = {0, a[I]}; a[WORDS / 2 + I + own[T % 2]] = I; }
KERNEL(racy_with_new_data_in_shared) { __shared__ int s[THREADS]; s[T] = a[I]; a[WORDS / 2 + I + s[T]] = I; }
KERNEL(racy_with_new_data_in_global) { int *far = a + FAR; far[I] = a[I]; a[WORDS / 2 + I + far[I]] = I; }
// Its data change, and steer nothing.
KERNEL(repeated_with_new_sums) { atomicAdd(a + I, a[I] + 1); }
// clang-format on

int main()
{
    if (getenv("UNRACE_SIM_RECORDS"))
        return 1;
    int *a;
    const int one = 1;
    cudaMalloc(&a, (FAR + WORDS) * sizeof *a);
    for (auto kernel : {clear_barrier,      clear_counting_barrier,
                        clear_warp_barrier, clear_bytes,
                        clear_halves,       clear_atomics,
                        clear_early_exit,   clear_copy,
                        clear_matrix,       clear_halves_of_a_warp,
                        acquitted_fence,    acquitted_half_warp,
                        racy_reuse,         racy_blocks,
                        racy_after_barrier, racy_readers,
                        racy_other_warp,    racy_other_half,
                        racy_named_barrier, racy_byte_in_word,
                        racy_vector,        racy_plain_and_atomic,
                        racy_block_scope,   racy_copy,
                        racy_matrix,        racy_beside_fence,
                        racy_once}) {
        cudaMemset(a, 0, WORDS * sizeof *a);
        kernel<<<BLOCKS, THREADS>>>(a);
    }
    for (auto kernel :
         {racy_with_new_data, racy_with_new_data_in_a_call, racy_with_new_data_in_a_branch,
          racy_with_new_data_on_the_stack, racy_with_new_data_in_shared,
          racy_with_new_data_in_global, repeated_with_new_sums}) {
        cudaMemset(a, 0, WORDS * sizeof *a);
        for (int round = 0; round < 4; round++) {
            if (round == 3)
                cudaMemcpy(a + 5, &one, sizeof one, cudaMemcpyHostToDevice);
            kernel<<<BLOCKS, THREADS>>>(a);
        }
    }
    for (int round = 0; round < 4; round++) {
        if (round == 3)
            cudaMemcpyToSymbol(mask, &one, sizeof one);
        racy_with_new_constant<<<BLOCKS, THREADS>>>(a);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
