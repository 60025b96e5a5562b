// Racy kernels that the cache repairs, in spellings that the samples lack. Each block leaves one
// number, which the host works out too, from the block's inputs.
#include <algorithm>
#include <cassert>
#include <climits>
#include <cstdio>
#include <vector>

const int BLOCKS = 3, THREADS = 72;

#define MY_INPUT in[blockIdx.x * blockDim.x + threadIdx.x]
#define PUBLISH(value)                                                                             \
    if (threadIdx.x == THREADS - 1)                                                                \
    out[blockIdx.x] = (value)
#define RAISE(top, value) ((top) = (value) > (top) ? (value) : (top))
#define TALLY(value) tally += (value)

struct Bid {
    float price;
    int bidder;
};

struct Range {
    int low, high;
    __device__ void take(int value)
    {
        low = min(low, value);
        high = max(high, value);
    }
};

__device__ int digits[3];
__shared__ long long squares;

__global__ void returns_after_writing(const int *in, int *out)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 5;
    __syncthreads();
    int mine = MY_INPUT;
    total += mine;
    if (threadIdx.x < 40)
        return;
    int twice = 2 * mine;
    total += twice;
    __syncthreads();
    PUBLISH(total);
}

__global__ void breaks_ties(const int *in, int *out)
{
    __shared__ int least, holder;
    if (threadIdx.x == 0) {
        least = INT_MAX;
        holder = -1;
    }
    __syncthreads();
    int key = MY_INPUT % 5, me = threadIdx.x;
    if (key < least || (key == least && me > holder)) {
        least = key;
        holder = me;
    }
    __syncthreads();
    PUBLISH(holder);
}

__global__ void compares_through_a_key(const int *in, int *out)
{
    __shared__ int best;
    const int *costs = in + blockIdx.x * THREADS;
    if (threadIdx.x == 0)
        best = 0;
    __syncthreads();
    int me = threadIdx.x;
    if (costs[me] < costs[best])
        best = me;
    __syncthreads();
    PUBLISH(best);
}

__global__ void stores_a_struct(const int *in, int *out)
{
    __shared__ Bid top;
    if (threadIdx.x == 0)
        top = Bid{-1, -1};
    __syncthreads();
    Bid bid = {MY_INPUT * 0.5f, (int)threadIdx.x};
    if (bid.price > top.price)
        top = bid;
    __syncthreads();
    PUBLISH(top.bidder);
}

__global__ void calls_a_method(const int *in, int *out)
{
    __shared__ Range range;
    if (threadIdx.x == 0)
        range = Range{INT_MAX, INT_MIN};
    __syncthreads();
    range.take(MY_INPUT);
    __syncthreads();
    PUBLISH(range.high - range.low);
}

__global__ void uses_macros_and_a_lambda(const int *in, int *out)
{
    __shared__ int tally, top, parity;
    auto flip = [&](int bits) { parity ^= bits; };
    if (threadIdx.x == 0)
        tally = top = parity = 0;
    __syncthreads();
    int mine = MY_INPUT;
    TALLY(mine);
    RAISE(top, mine);
    flip(mine);
    __syncthreads();
    PUBLISH(tally + 3 * top + 7 * parity);
}

__device__ void split(int value)
{
    for (int place = 0; place < 3; place++, value /= 10)
        digits[place] = value % 10;
}

__device__ void add_squares()
{
    for (int place = 0; place < 3; place++)
        squares += digits[place] * digits[place];
}

__global__ void keeps_its_globals(const int *in, int *out)
{
    if (threadIdx.x == 0)
        squares = 0;
    __syncthreads();
    split(MY_INPUT);
    add_squares();
    __syncthreads();
    PUBLISH((int)squares);
}

__global__ void picks_its_element(const int *in, int *out)
{
    __shared__ float sums[4];
    if (threadIdx.x < 4)
        sums[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x % 3 != 0) {
        int mine = MY_INPUT;
        sums[mine % 4] += mine;
    }
    __syncthreads();
    PUBLISH((int)(sums[0] + 2 * sums[1] + 3 * sums[2] + 4 * sums[3]));
}

__global__ void fills_an_array(const int *in, int *out)
{
    __shared__ int highs[3];
    if (threadIdx.x < 3)
        highs[threadIdx.x] = 0;
    __syncthreads();
    for (int k = 0; k < 3; k++)
        highs[k] = max(highs[k], MY_INPUT % (100 * k + 50));
    __syncthreads();
    PUBLISH(highs[0] + highs[1] + highs[2]);
}

__global__ void compares_floats(const int *in, int *out)
{
    __shared__ float top, sum, least;
    if (threadIdx.x == 0) {
        top = -1e9f;
        sum = 0;
    }
    __syncthreads();
    if (threadIdx.x == 40)
        return;
    float mine = MY_INPUT - 500;
    top = fmaxf(top, mine - 1000);
    sum += mine;
    least = mine;
    __syncthreads();
    assert(least <= mine);
    PUBLISH((int)(top + 3 * least + 7 * sum));
}

template <class T> __device__ void offer_if_odd(T &to, T value)
{
    if (value % 2)
        to = value;
}

__global__ void offers_in_a_function(const int *in, int *out)
{
    __shared__ int odd;
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        int mine = MY_INPUT + round;
        offer_if_odd(odd, mine);
        __syncthreads();
        assert(mine % 2 == 0 || odd <= mine);
        sum += odd;
    }
    PUBLISH(sum);
}

__global__ void searches_in_rows(const int *in, int *out)
{
    __shared__ int middle[2];
    int row = threadIdx.x / 36, mine = threadIdx.x * 7 % 9 + MY_INPUT / 1000;
    middle[row] = mine + 10 * row;
    __syncthreads();
    assert(abs(middle[row] - 10 * row - mine) <= 4);
    PUBLISH(middle[0] + 100 * middle[1]);
}

using Inputs = std::vector<int>;

template <class Term> static int sum_of(const Inputs &in, Term term)
{
    int sum = 0;
    for (int t = 0; t < THREADS; t++)
        sum += term(t, in[t]);
    return sum;
}

// The lowest thread with the highest score.
template <class Score> static int best_of(const Inputs &in, Score score)
{
    int best = 0;
    for (int t = 0; t < THREADS; t++)
        best = score(t, in[t]) > score(best, in[best]) ? t : best;
    return best;
}

static int high(const Inputs &in, int modulus = INT_MAX)
{
    return in[best_of(in, [=](int, int x) { return x % modulus; })] % modulus;
}

static int low(const Inputs &in, int parity = -1)
{
    return in[best_of(in,
                      [=](int, int x) { return parity < 0 || x % 2 == parity ? -x : INT_MIN; })];
}

static int parity_of(const Inputs &in)
{
    int bits = 0;
    for (int x : in)
        bits ^= x;
    return bits;
}

static int squared_digits(int, int x)
{
    return x % 10 * (x % 10) + x / 10 % 10 * (x / 10 % 10) + x / 100 * (x / 100);
}

int main()
{
    int *in, *out, failures = 0;
    cudaMallocManaged(&in, BLOCKS * THREADS * sizeof(int));
    cudaMallocManaged(&out, BLOCKS * sizeof(int));
    for (int i = 0; i < BLOCKS * THREADS; i++)
        in[i] = (i * i * 31 + i * 17 + 400) % 997;
    auto check = [&](const char *name, void (*kernel)(const int *, int *), auto expected) {
        kernel<<<BLOCKS, THREADS>>>(in, out);
        bool right = cudaDeviceSynchronize() == cudaSuccess;
        for (int block = 0; right && block < BLOCKS; block++)
            right =
                out[block] == expected(Inputs(in + block * THREADS, in + (block + 1) * THREADS));
        if (!right)
            printf("%s is wrong\n", name);
        failures += !right;
    };
#define CHECK(kernel, ...) check(#kernel, kernel, [](const Inputs &in) { return __VA_ARGS__; })
    CHECK(returns_after_writing, 5 + sum_of(in, [](int t, int x) { return t < 40 ? x : 3 * x; }));
    CHECK(breaks_ties, best_of(in, [](int t, int x) { return t - x % 5 * THREADS; }));
    CHECK(compares_through_a_key, best_of(in, [](int, int x) { return -x; }));
    CHECK(stores_a_struct, best_of(in, [](int, int x) { return x; }));
    CHECK(calls_a_method, high(in) - low(in));
    CHECK(uses_macros_and_a_lambda,
          sum_of(in, [](int, int x) { return x; }) + 3 * high(in) + 7 * parity_of(in));
    CHECK(keeps_its_globals, sum_of(in, squared_digits));
    CHECK(picks_its_element, sum_of(in, [](int t, int x) { return t % 3 ? x * (x % 4 + 1) : 0; }));
    CHECK(fills_an_array, high(in, 50) + high(in, 150) + high(in, 250));
    check("compares_floats", compares_floats, [](Inputs in) {
        in[40] = in[0];
        return high(in) - 1500 + 3 * (low(in) - 500) +
               7 * sum_of(in, [](int t, int x) { return t == 40 ? 0 : x - 500; });
    });
    CHECK(offers_in_a_function, low(in, 1) + low(in, 0) + 1);
    CHECK(searches_in_rows, (void)in, 4 + 100 * 14);
    puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}
