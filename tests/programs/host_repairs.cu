// One race for each repair of host code. With an argument, main() checks the results.
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#define TRY(call) must((call), __LINE__)

constexpr int N = 128;

static void must(cudaError_t status, int line)
{
    if (status != cudaSuccess)
        exit(line);
}

__global__ void number(int *numbered, int from)
{
    numbered[threadIdx.x] = from + threadIdx.x;
}

__global__ void add(const int *left, const int *right, int *sums)
{
    sums[threadIdx.x] = left[threadIdx.x] + right[threadIdx.x];
}

struct Pipeline {
    cudaStream_t side, main;
    int *first, *second, *sums;
};

static void start(const Pipeline &pipeline)
{
    number<<<1, N, 0, pipeline.main>>>(pipeline.first, 0);
    number<<<1, N, 0, pipeline.side>>>(pipeline.second, 1000);
}

static bool joins_two_streams()
{
    Pipeline pipeline;
    std::vector<int> sums(N);
    TRY(cudaStreamCreate(&pipeline.side));
    TRY(cudaStreamCreate(&pipeline.main));
    TRY(cudaMalloc(&pipeline.first, N * sizeof(int)));
    TRY(cudaMalloc(&pipeline.second, N * sizeof(int)));
    TRY(cudaMalloc(&pipeline.sums, N * sizeof(int)));
    start(pipeline);
    add<<<1, N, 0, pipeline.main>>>(pipeline.first, pipeline.second, pipeline.sums);
    TRY(cudaMemcpy(sums.data(), pipeline.sums, N * sizeof(int), cudaMemcpyDeviceToHost));
    return sums[5] == 1010;
}

__global__ void square(int *chunk)
{
    chunk[threadIdx.x] *= chunk[threadIdx.x];
}

static bool reads_back_chunks()
{
    int *pinned, *device, total = 0;
    cudaStream_t streams[2];
    cudaMallocHost(&pinned, N * sizeof(int));
    cudaMalloc(&device, N * sizeof(int));
    for (int i = 0; i < N; i++)
        pinned[i] = 3;
    for (int s = 0; s < 2; s++) {
        const int offset = s * N / 2, bytes = N / 2 * sizeof(int);
        cudaStreamCreate(&streams[s]);
        cudaMemcpyAsync(device + offset, pinned + offset, bytes, cudaMemcpyDefault, streams[s]);
        square<<<1, N / 2, 0, streams[s]>>>(device + offset);
        cudaMemcpyAsync(pinned + offset, device + offset, bytes, cudaMemcpyDefault, streams[s]);
    }
    for (int i = 0; i < N; i++)
        total += pinned[i];
    return total == 9 * N;
}

__global__ void count_odd(int *odd)
{
    atomicAdd(odd, threadIdx.x % 2);
}

static bool launches_in_its_stream()
{
    int *odd, got = 0;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&odd, sizeof got);
    cudaMemsetAsync(odd, 0, sizeof got, stream);
    count_odd<<<1, N>>>(odd);
    cudaMemcpyAsync(&got, odd, sizeof got, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return got == N / 2;
}

template <typename T> __global__ void spread(T *ink, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n - 1)
        ink[i] = ink[i - 1] + ink[i + 1];
}

static void run_steps(int *cells, int count, int steps)
{
    for (int step = 0; step < steps; step++)
        spread<<<count / 32, 32>>>(cells, count);
}

static bool steps_in_place()
{
    int *ink, size = N;
    cudaMallocManaged(&ink, size * sizeof(int));
    for (int i = 0; i < size; i++)
        ink[i] = i == 64;
    run_steps(ink, size, 4);
    cudaDeviceSynchronize();
    return ink[64] == 6 && ink[62] == 4 && ink[68] == 1 && ink[63] == 0;
}

template <int SCALE> __global__ void below_peak(const int *in, int *peak, int *gaps, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const int mine = in[i] * SCALE;
    int *gap = gaps + i;
    atomicMax(peak, mine);
    *gap = *peak - mine;
}

static bool waits_for_all_blocks()
{
    int *all;
    cudaMallocManaged(&all, N * sizeof(int));
    int *peak, *gaps;
    cudaMallocManaged(&peak, sizeof(int));
    cudaMallocManaged(&gaps, N * sizeof(int));
    *peak = 0;
    for (int i = 0; i < N; i++)
        all[i] = i % 100;
    below_peak<2><<<N / 32, 32>>>(all, peak, gaps, N - 1);
    cudaDeviceSynchronize();
    return gaps[0] == 198 && gaps[126] == 146;
}

int main(int argc, char **)
{
    const bool right[] = {joins_two_streams(), reads_back_chunks(), launches_in_its_stream(),
                          steps_in_place(), waits_for_all_blocks()};
    for (int i = 0; argc > 1 && i < 5; i++)
        printf("%d %s\n", i, right[i] ? "PASS" : "FAIL");
}
