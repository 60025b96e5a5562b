// One racy kernel for each idiom that the atomic strategy repairs, all across blocks. main() works
// out what each must give, names those that do not, and prints PASS if there are none.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_fp16.h>
#include <vector>

constexpr int BLOCK = 48, BLOCKS = 5, N = BLOCK * BLOCKS, BINS = 8, CAPACITY = 50;

struct Best {
    float score;
    int position;
};

struct Totals {
    int count;
    unsigned debt, bits;
    long long wide;
    size_t largest;
    float sum;
    double precise, product;
};

__device__ int thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void natives(const int *in, Totals *totals)
{
    const int value = in[thread_number()];
    totals->count++;
    totals->debt -= value;
    totals->bits ^= value * 2654435761u;
    totals->wide -= (unsigned)value;
    totals->largest = max(totals->largest, (size_t)value << 33);
    totals->sum = value + totals->sum;
    totals->precise += value * 0.5;
    totals->product *= value % 50 == 0 ? 2 : 1;
}

__global__ void narrow_types(const int *in, unsigned char *bytes, short *lows, __half *halves)
{
    const int value = in[thread_number()], bin = value % BINS;
    bytes[bin]++;
    if (value < lows[bin])
        lows[bin] = value;
    halves[bin] += __float2half(1.0f);
}

template <typename T> __device__ void raise_to(T *peak, T value)
{
    if (*peak < value)
        *peak = value;
}

template <typename T> __global__ void templated(const int *in, T *peak)
{
    raise_to(peak, (T)-in[thread_number()]);
}

__global__ void running_sum(const int *in, int *bins)
{
    int sum = bins[threadIdx.x % BINS];
    for (int k = 0; k < 3; k++)
        sum += in[thread_number()];
    bins[threadIdx.x % BINS] = sum;
}

__global__ void bounded_queue(const int *in, int *length, int *items, int *values)
{
    const int i = thread_number();
    if (in[i] % 2 == 0 && *length < CAPACITY) {
        items[*length] = i;
        values[*length] = in[i];
        *length += 1;
    }
}

__global__ void allocate(const int *in, int *used, int *offsets)
{
    const int i = thread_number();
    offsets[i] = *used;
    *used += in[i];
}

__global__ void claim(const int *in, int *owners, int *claimed)
{
    const int i = thread_number(), bin = in[i] % BINS;
    if (owners[bin] == -1) {
        owners[bin] = i;
        claimed[i] = 1;
    }
}

__global__ void link_lists(const int *in, int *heads, int *next)
{
    const int i = thread_number(), bin = in[i] % BINS;
    next[i] = heads[bin];
    heads[bin] = i;
}

__global__ void saturate(const int *in, int *level, int limit)
{
    *level += in[thread_number()];
    if (*level > limit)
        *level = limit;
}

__global__ void best_in_struct(const int *in, Best *best)
{
    for (int i = thread_number(); i < N; i += BLOCKS * BLOCK) {
        const float score = in[i] / 10;
        if (score <= best->score)
            continue;
        best->score = score;
        best->position = i;
    }
}

__global__ void best_apart(const int *in, double *least, int *position)
{
    const int i = thread_number();
    const double cost = in[i] / 10;
    if (cost < *least) {
        *least = cost;
        *position = i;
    }
}

__global__ void two_largest(const int *in, int *first, int *second)
{
    const int value = in[thread_number()];
    if (value > *first) {
        *second = *first;
        *first = value;
    } else if (value > *second) {
        *second = value;
    }
}

__global__ void index_of_least(const int *in, int *position)
{
    const int i = thread_number();
    if (in[i] < in[*position])
        *position = i;
}

__global__ void flags(const int *in, int *any_odd, bool *present)
{
    const int value = in[thread_number()];
    if (value % 2 == 1)
        *any_odd = 1;
    present[value % (BINS - 1)] = true;
}

__global__ void narrow_scopes(int *counts)
{
    atomicAdd_block(&counts[0], 1);
    cuda::atomic_ref<int, cuda::thread_scope_block> count(counts[1]);
    count.fetch_add(1);
}

static bool failed;

static void expect(bool holds, const char *kernel)
{
    if (!holds)
        printf("FAIL %s\n", kernel);
    failed |= !holds;
}

template <typename T> static T *filled(int count, T value)
{
    T *data = nullptr;
    cudaMallocManaged(&data, count * sizeof(T));
    std::fill(data, data + count, value);
    return data;
}

template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), Arguments... arguments)
{
    kernel<<<BLOCKS, BLOCK>>>(arguments...);
    expect(cudaDeviceSynchronize() == cudaSuccess, "launch");
}

static void check_updates(const int *in)
{
    Totals want = {N, 0, 0, 0, 0, 0, 0, 1}, *got = filled(1, Totals{0, 0, 0, 0, 0, 0, 0, 1});
    std::vector<int> counts(BINS), lows(BINS, SHRT_MAX), sums(BINS, 7);
    for (int i = 0; i < N; i++) {
        want.wide -= in[i];
        want.bits ^= in[i] * 2654435761u;
        want.largest = std::max(want.largest, (size_t)in[i] << 33);
        want.product *= in[i] % 50 == 0 ? 2 : 1;
        counts[in[i] % BINS]++;
        lows[in[i] % BINS] = std::min(lows[in[i] % BINS], in[i]);
        sums[i % BINS] += 3 * in[i];
    }
    launch(natives, in, got);
    expect(got->count == N && got->debt == (unsigned)want.wide && got->bits == want.bits &&
               got->wide == want.wide && got->largest == want.largest && got->sum == -want.wide &&
               got->precise == -want.wide * 0.5 && got->product == want.product,
           "natives");

    unsigned char *bytes = filled<unsigned char>(BINS, 0);
    short *shorts = filled<short>(BINS, SHRT_MAX);
    __half *halves = filled(BINS, __float2half(0));
    launch(narrow_types, in, bytes, shorts, halves);
    for (int bin = 0; bin < BINS; bin++)
        expect(bytes[bin] == counts[bin] && shorts[bin] == lows[bin] &&
                   __half2float(halves[bin]) == counts[bin],
               "narrow_types");

    int *peak = filled(1, INT_MIN), *bins = filled(BINS, 7), *level = filled(1, 0);
    float *float_peak = filled(1, -1e9f);
    launch(templated<int>, in, peak);
    launch(templated<float>, in, float_peak);
    expect(*peak == -*std::min_element(in, in + N) && *float_peak == *peak, "templated");
    launch(running_sum, in, bins);
    expect(std::equal(sums.begin(), sums.end(), bins), "running_sum");
    launch(saturate, in, level, 5000);
    expect(*level == 5000, "saturate");
}

static void check_tickets(const int *in)
{
    int *length = filled(1, 0), *items = filled(N, 0), *values = filled(N, 0);
    launch(bounded_queue, in, length, items, values);
    for (int k = 0; k < CAPACITY; k++)
        expect(values[k] == in[items[k]] && std::count(items, items + CAPACITY, items[k]) == 1,
               "bounded_queue");
    expect(*length == CAPACITY, "bounded_queue");

    int *used = filled(1, 0), *offsets = filled(N, 0);
    launch(allocate, in, used, offsets);
    for (int i = 0; i < N; i++)
        expect(std::count(offsets, offsets + N, offsets[i] + in[i]) == (offsets[i] + in[i] < *used),
               "allocate");

    int *owners = filled(BINS, -1), *claimed = filled(N, 0);
    launch(claim, in, owners, claimed);
    for (int i = 0; i < N; i++)
        expect(claimed[i] == (owners[in[i] % BINS] == i), "claim");

    int *heads = filled(BINS, -1), *next = filled(N, -1), linked = 0;
    launch(link_lists, in, heads, next);
    for (int bin = 0; bin < BINS; bin++)
        for (int i = heads[bin]; i >= 0 && linked <= N; i = next[i])
            linked++;
    expect(linked == N, "link_lists");
}

static void check_winners(const int *in)
{
    const auto by_tens = [](int a, int b) { return a / 10 < b / 10; };
    Best *best = filled(1, Best{-1, -1});
    launch(best_in_struct, in, best);
    expect(best->position == std::max_element(in, in + N, by_tens) - in &&
               best->score == in[best->position] / 10,
           "best_in_struct");

    double *least = filled(1, 1e9);
    int *position = filled(1, -1), *index = filled(1, 0), *first = filled(1, 0),
        *second = filled(1, 0);
    launch(best_apart, in, least, position);
    expect(*position == std::min_element(in, in + N, by_tens) - in && *least == in[*position] / 10,
           "best_apart");

    std::vector<int> sorted(in, in + N);
    std::sort(sorted.begin(), sorted.end());
    launch(two_largest, in, first, second);
    expect(*first == sorted[N - 1] && *second == sorted[N - 2], "two_largest");
    launch(index_of_least, in, index);
    expect(in[*index] == sorted[0], "index_of_least");
}

static void check_singles(const int *in)
{
    int *any_odd = filled(1, 0), *counts = filled(2, 0);
    bool *present = filled(BINS, false);
    launch(flags, in, any_odd, present);
    expect(*any_odd == 1 && std::count(present, present + BINS, true) == BINS - 1, "flags");
    launch(narrow_scopes, counts);
    expect(counts[0] == N && counts[1] == N, "narrow_scopes");
}

int main()
{
    int *in = filled(N, 0);
    unsigned seed = 7;
    for (int i = 0; i < N; i++) {
        seed = seed * 1664525u + 1013904223u;
        in[i] = 1 + (seed >> 8) % 200;
    }
    check_updates(in);
    check_tickets(in);
    check_winners(in);
    check_singles(in);
    puts(failed ? "FAIL" : "PASS");
    return failed;
}
