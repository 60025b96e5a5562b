// Times what `unrace fix` made of jobs.cu beside hand-written versions with a lock, with plain
// atomics and with CUB, and checks every result. `make bench-gpu` builds and runs it.
#define TIMING
#include "repaired.cu"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_reduce.cuh>
#include <vector>

constexpr int N = 1 << 26, THREADS = 256, STRIDING_BLOCKS = 1056, ROUNDS = 21;
constexpr int OUTPUTS = N / THREADS * BINS;
constexpr float SLOW_MS = 20; // a version that takes longer is timed once

#if CUB_VERSION >= 300000
using Larger = cuda::maximum<>;
#else
using Larger = cub::Max;
#endif

// A job is what a thread makes of an element, how two such values combine, and how one is shown.

struct Sum {
    using T = float;
    static constexpr int WIDTH = 1;
    __host__ __device__ static T none()
    {
        return 0;
    }
    __host__ __device__ static T of(float value, int)
    {
        return value;
    }
    __host__ __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
    __device__ static void add(T *to, T value)
    {
        atomicAdd(to, value);
    }
    __host__ __device__ static void show(T value, float *out)
    {
        *out = value;
    }
};

struct Count {
    using T = int;
    static constexpr int WIDTH = 1;
    __host__ __device__ static T none()
    {
        return 0;
    }
    __host__ __device__ static T of(float value, int)
    {
        return value > 0.5f;
    }
    __host__ __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
    __device__ static void add(T *to, T value)
    {
        if (value)
            atomicAdd(to, 1);
    }
    __host__ __device__ static void show(T value, float *out)
    {
        *out = (float)value;
    }
};

template <class To, class From> __host__ __device__ To bits(From from)
{
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// These two rely on the input being positive, so that floats order as their bits do.
struct Peak {
    using T = unsigned;
    static constexpr int WIDTH = 1;
    __host__ __device__ static T none()
    {
        return 0;
    }
    __host__ __device__ static T of(float value, int)
    {
        return bits<T>(value);
    }
    __host__ __device__ T operator()(T a, T b) const
    {
        return a < b ? b : a;
    }
    __device__ static void add(T *to, T value)
    {
        atomicMax(to, value);
    }
    __host__ __device__ static void show(T value, float *out)
    {
        *out = bits<float>(value);
    }
};

struct Best {
    using T = unsigned long long;
    static constexpr int WIDTH = 2;
    __host__ __device__ static T none()
    {
        return 0;
    }
    __host__ __device__ static T of(float value, int i)
    {
        return (T)bits<unsigned>(value) << 32 | i;
    }
    __host__ __device__ T operator()(T a, T b) const
    {
        return a < b ? b : a;
    }
    __device__ static void add(T *to, T value)
    {
        atomicMax(to, value);
    }
    __host__ __device__ static void show(T value, float *out)
    {
        out[0] = bits<float>((unsigned)(value >> 32));
        out[1] = bits<float>((unsigned)value);
    }
};

template <class Work> __device__ void under_lock(int *lock, Work work)
{
    for (bool done = false; !done;)
        if ((done = atomicCAS(lock, 0, 1) == 0)) {
            __threadfence_block();
            work();
            __threadfence_block();
            atomicExch(lock, 0);
        }
}

// With `Global`, each block adds its result to one total.
template <class Job, bool Global> __device__ void publish(typename Job::T value, float *out)
{
    if (threadIdx.x == 0 && Global)
        atomicAdd(out, (float)value);
    else if (threadIdx.x == 0)
        Job::show(value, out + blockIdx.x * Job::WIDTH);
}

template <class Job, bool Strides, bool Locks, bool Global = false>
__global__ void in_turn(const float *in, int n, float *out)
{
    __shared__ typename Job::T result;
    __shared__ int lock;
    if (threadIdx.x == 0) {
        result = Job::none();
        lock = 0;
    }
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        auto value = Job::of(in[i], i);
        if (Locks)
            under_lock(&lock, [&] { result = Job()(result, value); });
        else
            Job::add(&result, value);
    }
    __syncthreads();
    publish<Job, Global>(result, out);
}

template <class Job, bool Strides, bool Global = false>
__global__ void with_cub(const float *in, int n, float *out)
{
    using Reduce = cub::BlockReduce<typename Job::T, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    auto mine = Job::none();
    FOR_MY_ELEMENTS(i, n)
    {
        mine = Job()(mine, Job::of(in[i], i));
    }
    // CUB knows its own operators, and has faster code for them.
    if constexpr (std::is_same_v<Job, Sum> || std::is_same_v<Job, Count>)
        publish<Job, Global>(Reduce(storage).Sum(mine), out);
    else
        publish<Job, Global>(Reduce(storage).Reduce(mine, Larger()), out);
}

enum Means {
    LOCK,
    ATOMICS,
    CUB
};

template <bool Strides, Means How> __global__ void count_bins(const float *in, int n, float *out)
{
    using Histogram = cub::BlockHistogram<int, THREADS, 1, BINS, cub::BLOCK_HISTO_ATOMIC>;
    __shared__ typename Histogram::TempStorage storage;
    __shared__ int bins[BINS], lock;
    if (threadIdx.x < BINS)
        bins[threadIdx.x] = 0;
    if (How == LOCK && threadIdx.x == 0)
        lock = 0;
    __syncthreads();
    FOR_MY_ELEMENTS(i, n)
    {
        int bin[1] = {(int)(in[i] * BINS)};
        if (How == LOCK)
            under_lock(&lock, [&] { bins[*bin]++; });
        else if (How == ATOMICS)
            atomicAdd(&bins[*bin], 1);
        else
            Histogram(storage).Composite(bin, bins);
    }
    __syncthreads();
    if (threadIdx.x < BINS)
        out[blockIdx.x * BINS + threadIdx.x] = bins[threadIdx.x];
}

using Kernel = void (*)(const float *, int, float *);

struct Bench {
    std::vector<float> input = std::vector<float>(N);
    float *in, *out;
    cudaEvent_t start, stop;
    int wrong = 0;

    Bench()
    {
        unsigned state = 1;
        for (float &value : input)
            value = (float)((state = state * 1664525u + 1013904223u) >> 8) / (1 << 24);
        cudaMalloc(&in, N * sizeof(float));
        cudaMalloc(&out, OUTPUTS * sizeof(float));
        cudaMemcpy(in, input.data(), N * sizeof(float), cudaMemcpyHostToDevice);
        cudaEventCreate(&start);
        cudaEventCreate(&stop);
    }

    template <class Launch> float once(Launch launch)
    {
        float milliseconds = 0;
        cudaMemsetAsync(out, 0, OUTPUTS * sizeof(float));
        cudaEventRecord(start);
        launch();
        cudaEventRecord(stop);
        wrong += cudaEventSynchronize(stop) != cudaSuccess;
        cudaEventElapsedTime(&milliseconds, start, stop);
        return milliseconds;
    }

    template <class Launch> float median(Launch launch)
    {
        once(launch);
        std::vector<float> times = {once(launch)};
        while (times[0] < SLOW_MS && times.size() < ROUNDS)
            times.push_back(once(launch));
        std::sort(times.begin(), times.end());
        return times[times.size() / 2];
    }

    std::vector<float> results()
    {
        std::vector<float> values(OUTPUTS);
        cudaMemcpy(values.data(), out, OUTPUTS * sizeof(float), cudaMemcpyDeviceToHost);
        return values;
    }

    // Sums may differ by rounding. An index may differ if it names an equal value.
    bool agree(const std::vector<float> &a, const std::vector<float> &b, bool indexed)
    {
        for (int i = 0; i < OUTPUTS; i++)
            if (indexed && i % 2 ? input[bits<int>(a[i])] != input[bits<int>(b[i])]
                                 : !(std::fabs(a[i] - b[i]) <= (indexed ? 0 : 1e-3f) * b[i]))
                return false;
        return true;
    }

    // The versions: unrace's, a lock, atomics, CUB. Each is checked against CUB's result.
    void row(const char *job, bool strides, std::vector<Kernel> versions, bool indexed = false)
    {
        float times[4];
        bool right[4];
        std::vector<float> expected;
        for (int i = 3; i >= 0; i--) {
            const int blocks = strides ? STRIDING_BLOCKS : N / THREADS;
            times[i] = median([&] { versions[i]<<<blocks, THREADS>>>(in, N, out); });
            expected = i == 3 ? results() : expected;
            right[i] = agree(results(), expected, indexed);
        }
        wrong += !right[0];
        float fastest = times[3];
        printf("| %s | %s |", job, strides ? "loop" : "one each");
        for (int i = 0; i < 4; i++) {
            printf(" %.3f%s |", times[i], right[i] ? "" : " (wrong)");
            fastest = i > 0 && right[i] ? std::min(fastest, times[i]) : fastest;
        }
        printf(" %.2f |\n", times[0] / fastest);
    }

    template <bool S> void rows()
    {
        row("float sum", S,
            {float_sum<S>, in_turn<Sum, S, true>, in_turn<Sum, S, false>, with_cub<Sum, S>});
        row("int count", S,
            {int_count<S>, in_turn<Count, S, true>, in_turn<Count, S, false>, with_cub<Count, S>});
        row("max with index", S,
            {max_with_index<S>, in_turn<Best, S, true>, in_turn<Best, S, false>, with_cub<Best, S>},
            true);
        row("16-bin histogram", S,
            {histogram<S>, count_bins<S, LOCK>, count_bins<S, ATOMICS>, count_bins<S, CUB>});
        row("global float sum", S,
            {global_sum<S>, in_turn<Sum, S, true, true>, in_turn<Sum, S, false, true>,
             with_cub<Sum, S, true>});
        row("election", S,
            {election<S>, in_turn<Peak, S, true>, in_turn<Peak, S, false>, with_cub<Peak, S>});
    }

    void searches()
    {
        const int threads = 1024, blocks = N / threads;
        const float elected = median([&] { election<false><<<blocks, threads>>>(in, N, out); });
        printf("\n| 1024 threads a block | ms | times the election |\n|---|---|---|\n");
        printf("| election | %.3f | 1.0 |\n", elected);
        for (float reach : {0.0f, 1.0f, 0.01f}) {
            const float time = median([&] { search<<<blocks, threads>>>(in, reach, out); });
            printf("| search, reach %g | %.3f | %.1f |\n", reach, time, time / elected);
        }
    }
};

int main()
{
    cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) {
        fputs("This benchmark needs a GPU.\n", stderr);
        return 2;
    }
    Bench bench;
    printf("%s; median ms over 2^26 floats, %d threads a block\n\n", device.name, THREADS);
    printf("| Job | Shape | unrace | Lock | Atomics | CUB | unrace / fastest |\n");
    printf("|---|---|---|---|---|---|---|\n");
    bench.rows<true>();
    bench.rows<false>();
    bench.searches();
    return bench.wrong != 0;
}
