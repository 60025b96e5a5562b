// Shared-memory traffic for holding the simulator's counts to ncu's. On an H200, ncu counted 2
// loads and 2 stores in each launch, and the bank conflicts that stand beside it.
template <class T> __global__ void strided(T *out, int stride)
{
    __shared__ T cells[33 * 64];
    cells[threadIdx.x * stride] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x / 2 * stride];
}

template <class T> static void launch(int stride)
{
    T *out;
    cudaMalloc(&out, 64 * sizeof(T));
    cudaMemset(out, 0, 64 * sizeof(T));
    strided<<<1, 64>>>(out, stride);
}

int main()
{
    launch<int>(1);    // 0
    launch<int>(2);    // 2
    launch<int>(32);   // 92
    launch<int>(33);   // 0
    launch<char>(16);  // 8
    launch<double>(1); // 0
    launch<double>(4); // 18
    launch<int4>(2);   // 12
    return cudaDeviceSynchronize();
}
