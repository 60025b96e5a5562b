// Races that a wait, a copy or a second kernel would remove, and leave the results wrong.
#include <thread>

constexpr int N = 64;

__global__ void produce(int *late)
{
    late[threadIdx.x] = threadIdx.x;
}

__global__ void consume(const int *late, int *out)
{
    out[threadIdx.x] = late[threadIdx.x] + 1;
}

__global__ void twice(int *chunks)
{
    chunks[threadIdx.x] *= 2;
}

__global__ void gather(int *wiped)
{
    atomicAdd(wiped, 1);
}

__global__ void stamp(int *common, int who)
{
    *common = who;
}

__global__ void reverse_in_block(int *scratch, int *out)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    scratch[i] = i;
    __syncthreads();
    out[i] = scratch[blockDim.x - 1 - threadIdx.x];
}

__global__ void running_sum(int *sums)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0)
        sums[i] += sums[i - 1];
}

static int *zeros()
{
    int *buffer;
    cudaMallocManaged(&buffer, 2 * N * sizeof(int));
    cudaMemset(buffer, 0, 2 * N * sizeof(int));
    cudaDeviceSynchronize();
    return buffer;
}

int main()
{
    int *late = zeros(), *chunks = zeros(), *wiped = zeros(), *common = zeros(), *out = zeros();
    int *scratch = zeros(), *sums = zeros();
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);

    consume<<<1, N, 0, streams[0]>>>(late, out);
    produce<<<1, N, 0, streams[1]>>>(late);
    cudaDeviceSynchronize();

    for (int s = 0; s < 2; s++)
        twice<<<1, N, 0, streams[s]>>>(chunks + s * (N - 1));
    cudaDeviceSynchronize();

    gather<<<1, N>>>(wiped);
    *wiped = 0;
    cudaDeviceSynchronize();

    reverse_in_block<<<2, N>>>(scratch, out);
    running_sum<<<2, N>>>(sums);
    cudaDeviceSynchronize();

    std::thread other([&] { stamp<<<1, 1, 0, streams[1]>>>(common, 1); });
    stamp<<<1, 1, 0, streams[0]>>>(common, 0);
    other.join();
    cudaDeviceSynchronize();
}
