// The argument picks a thing that leaves the simulator without a verdict. A comment marks its line.
#include <cstdlib>

__global__ void fail(int how, int *out)
{
    __shared__ int tile[32];
    if (how == 0)
        out[threadIdx.x] = tile[threadIdx.x + 1]; // bounds
    if (how == 1)
        out[threadIdx.x] = *(int *)((char *)out + 130); // misaligned
    if (how == 2 && threadIdx.x < 16)
        __syncthreads();
    if (how == 3 && threadIdx.x < 16)
        __syncwarp();                          // deadlock
    __syncthreads();                           // divergent
    while (how == 4 && atomicAdd(out, 0) == 0) // spin
        ;
    if (how == 5 || how == 6)
        tile[how == 5 ? threadIdx.x : 0] = threadIdx.x;
    if (how == 5 || how == 6)
        asm volatile("{ .reg .b32 r; vadd.u32.u32.u32.sat r, r.b0, r.h0; }"); // instruction
}

__global__ void hoard(int *out)
{
    __shared__ int most[12 << 10], more;
    more = most[*out] = 1;
}

int main(int, char **arguments)
{
    int how = atoi(arguments[1]), *out;
    cudaIpcMemHandle_t handle;
    cudaMalloc(&out, 256);
    cudaMemset(out, 0, 256);
    fail<<<1, how == 7 ? 2048 : 32>>>(how, out);
    if (how == 8)
        cudaIpcGetMemHandle(&handle, out); // function
    if (how == 9)
        cudaMalloc(&out, 40ull << 30);
    if (how == 10)
        hoard<<<1, 1>>>(out);
    cudaDeviceSynchronize();
}
