// Every way to order two launches, and the same with the order missing. Each scenario has a buffer
// of its own; those whose name starts with racy_ have a race. Build with -rdc=true.
#include <cstdio>
#include <cstring>
#include <thread>

constexpr int N = 64, BYTES = N * sizeof(int);

#define PATTERN(name)                                                                              \
    __device__ int clean_##name[2 * N], racy_##name[2 * N];                                        \
    static void name(bool right, int *data)

static cudaStream_t first, second, unblocked;
static cudaEvent_t event;

__global__ void fill(int *data)
{
    data[threadIdx.x] = threadIdx.x;
}

__global__ void look(const int *data)
{
    if (data[threadIdx.x] < 0)
        printf("negative\n");
}

__global__ void count(int *data, bool is_wide)
{
    is_wide ? atomicAdd(data, 1) : atomicAdd_block(data, 1);
}

PATTERN(one_stream)
{
    fill<<<1, N, 0, first>>>(data);
    look<<<1, N, 0, right ? first : second>>>(data);
}

PATTERN(halves)
{
    fill<<<1, N, 0, first>>>(data);
    fill<<<1, N, 0, second>>>(data + N - !right);
}

PATTERN(legacy_stream)
{
    fill<<<1, N>>>(data);
    look<<<1, N, 0, right ? first : unblocked>>>(data);
}

PATTERN(through_the_legacy_stream)
{
    look<<<1, N, 0, first>>>(data);
    cudaEventRecord(event, right ? nullptr : unblocked);
    fill<<<1, N, 0, second>>>(data);
}

// The event covers what came before it, though the same line writes again.
PATTERN(event_in_time)
{
    fill<<<1, N, 0, first>>>(data);
    cudaEventRecord(event, first);
    fill<<<1, N, 0, first>>>(right ? data + N : data);
    cudaStreamWaitEvent(second, event);
    look<<<1, N, 0, second>>>(data);
}

PATTERN(host_waits)
{
    fill<<<1, N, 0, first>>>(data);
    look<<<1, N, 0, first>>>(data + N);
    cudaStreamSynchronize(right ? first : second);
    look<<<1, N, 0, unblocked>>>(data);
}

// A query orders only for a host that waits until it succeeds.
PATTERN(polled_stream)
{
    fill<<<1, N, 0, first>>>(data);
    while (cudaStreamQuery(first) == cudaErrorNotReady && right)
        continue;
    look<<<1, N, 0, second>>>(data);
}

PATTERN(polled_event)
{
    fill<<<1, N, 0, first>>>(data);
    cudaEventRecord(event, first);
    while (cudaEventQuery(event) == cudaErrorNotReady && right)
        continue;
    look<<<1, N, 0, second>>>(data);
}

PATTERN(streams_of_threads)
{
    auto work = [=] { fill<<<1, N, 0, right ? cudaStreamLegacy : cudaStreamPerThread>>>(data); };
    work();
    std::thread(work).join();
}

PATTERN(atomics)
{
    count<<<1, 1, 0, first>>>(data, right);
    count<<<1, 1, 0, second>>>(data, right);
}

PATTERN(copy_back)
{
    int host[N];
    fill<<<1, N, 0, right ? first : unblocked>>>(data);
    cudaMemcpy(host, data + N - 1, BYTES, cudaMemcpyDeviceToHost); // copy
}

// A fill returns before it is done, and a copy from pinned memory does not.
PATTERN(clearing)
{
    int *zeros;
    cudaMallocHost(&zeros, BYTES);
    memset(zeros, 0, BYTES);
    right ? cudaMemcpy(data, zeros, BYTES, cudaMemcpyHostToDevice) : cudaMemset(data, 0, BYTES);
    look<<<1, N, 0, unblocked>>>(data);
}

__global__ void prepare(int *data, bool syncs)
{
    data[threadIdx.x] = 1;
    if (syncs)
        __syncthreads();
    if (threadIdx.x == 0)
        look<<<1, N>>>(data);
}

PATTERN(before_the_child)
{
    prepare<<<1, N>>>(data, right);
}

__global__ void pass_on(int *data)
{
    fill<<<1, 1>>>(data);
}

__global__ void go_on(int *data, bool is_done)
{
    int *own = data + threadIdx.x;
    *own = 1;
    pass_on<<<1, 1, 0, cudaStreamFireAndForget>>>(own);
    if (!is_done)
        *own = 2;
}

PATTERN(after_the_grandchild)
{
    go_on<<<1, N>>>(data, right);
}

__global__ void launch_filling(int *data)
{
    fill<<<1, N>>>(data);
}

// A block has one stream.
PATTERN(siblings)
{
    launch_filling<<<right ? 1 : 2, right ? 2 : 1>>>(data);
}

__global__ void launch_both(int *data, bool is_tail)
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    look<<<1, N, 0, is_tail ? cudaStreamTailLaunch : stream>>>(data);
    launch_filling<<<1, 1>>>(data);
    cudaStreamDestroy(stream);
}

PATTERN(tail_launch)
{
    launch_both<<<1, 1>>>(data, right);
}

__global__ void add_under_a_lock(int *data)
{
    while (atomicCAS(data, 0, 1) != 0)
        ;
    __threadfence();
    data[1]++; // lock
    __threadfence();
    atomicExch(data, 0);
}

static void run(void (*pattern)(bool, int *), bool right, const void *symbol)
{
    int *data;
    cudaGetSymbolAddress((void **)&data, symbol);
    pattern(right, data);
    cudaDeviceSynchronize();
}

#define RUN(name) run(name, true, clean_##name), run(name, false, racy_##name)

int main()
{
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaStreamCreateWithFlags(&unblocked, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    RUN(one_stream);
    RUN(halves);
    RUN(legacy_stream);
    RUN(through_the_legacy_stream);
    RUN(event_in_time);
    RUN(host_waits);
    RUN(polled_stream);
    RUN(polled_event);
    RUN(streams_of_threads);
    RUN(atomics);
    RUN(copy_back);
    RUN(clearing);
    RUN(before_the_child);
    RUN(after_the_grandchild);
    RUN(siblings);
    RUN(tail_launch);

    int *locked;
    cudaMalloc(&locked, BYTES);
    cudaMemset(locked, 0, BYTES);
    add_under_a_lock<<<1, 1, 0, first>>>(locked);
    add_under_a_lock<<<1, 1, 0, second>>>(locked);
    return cudaDeviceSynchronize();
}
