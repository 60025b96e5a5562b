// Shared-memory traffic for comparing the simulator's counts with ncu's. The argument picks the
// type and the stride of a warp's accesses.
#include <cstdlib>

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

int main(int, char **arguments)
{
    int size = atoi(arguments[1]), stride = atoi(arguments[2]);
    (size == 1   ? launch<char>
     : size == 4 ? launch<int>
     : size == 8 ? launch<double>
                 : launch<int4>)(stride);
    return cudaDeviceSynchronize();
}
