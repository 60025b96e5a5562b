// The racy kernels whose repairs repairs.cu times. Each has two shapes: a grid-stride loop, and one
// element a thread. main() only gives `unrace fix` a run to learn from.
#include <cassert>
#include <cmath>

constexpr int BINS = 16;

#define FOR_MY_ELEMENTS(i, n)                                                                      \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x, more = 1; more && i < (n);                 \
         i += gridDim.x * blockDim.x, more = Strides)

template <bool Strides> __global__ void float_sum(const float *in, int n, float *out)
{
    __shared__ float sum;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        sum += in[i];
    }
    __syncthreads();
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

template <bool Strides> __global__ void int_count(const float *in, int n, float *out)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        if (in[i] > 0.5f)
            count++;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        out[blockIdx.x] = count;
}

template <bool Strides> __global__ void max_with_index(const float *in, int n, float *out)
{
    __shared__ float best;
    __shared__ int where;
    if (threadIdx.x == 0) {
        best = -INFINITY;
        where = 0;
    }
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        float value = in[i];
        if (value > best) {
            best = value;
            where = i;
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        out[2 * blockIdx.x] = best;
        out[2 * blockIdx.x + 1] = __int_as_float(where);
    }
}

template <bool Strides> __global__ void histogram(const float *in, int n, float *out)
{
    __shared__ int bins[BINS];
    if (threadIdx.x < BINS)
        bins[threadIdx.x] = 0;
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        bins[(int)(in[i] * BINS)]++;
    }
    __syncthreads();
    if (threadIdx.x < BINS)
        out[blockIdx.x * BINS + threadIdx.x] = bins[threadIdx.x];
}

template <bool Strides> __global__ void global_sum(const float *in, int n, float *out)
{
    FOR_MY_ELEMENTS(i, n)
    {
        *out += in[i];
    }
}

template <bool Strides> __global__ void election(const float *in, int n, float *out)
{
    __shared__ float peak;
    float mine = 0;
    FOR_MY_ELEMENTS(i, n)
    {
        mine = fmaxf(mine, in[i]);
    }
    peak = mine;
    __syncthreads();
    assert(peak >= mine);
    if (threadIdx.x == 0)
        out[blockIdx.x] = peak;
}

// A thread rejects an offer that its own lies `reach` or less above; only the search can serve
// this.
__global__ void search(const float *in, float reach, float *out)
{
    __shared__ float pick;
    float mine = in[blockIdx.x * blockDim.x + threadIdx.x];
    pick = mine;
    __syncthreads();
    assert(mine <= pick || mine > pick + reach);
    if (threadIdx.x == 0)
        out[blockIdx.x] = pick;
}

#ifndef TIMING
int main()
{
    const int blocks = 2, threads = 64, n = blocks * threads;
    float *in, *out, *total;
    cudaMallocManaged(&in, n * sizeof(float));
    cudaMallocManaged(&out, n * sizeof(float));
    cudaMallocManaged(&total, sizeof(float));
    *total = 0;
    for (int i = 0; i < n; i++) {
        in[i] = (float)(i * 37 % n) / n;
        out[i] = 0;
    }
    float_sum<true><<<blocks, threads>>>(in, n, out);
    int_count<true><<<blocks, threads>>>(in, n, out);
    max_with_index<true><<<blocks, threads>>>(in, n, out);
    histogram<true><<<blocks, threads>>>(in, n, out);
    global_sum<true><<<blocks, threads>>>(in, n, total);
    election<true><<<blocks, threads>>>(in, n, out);
    search<<<blocks, threads>>>(in, 1, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
#endif
