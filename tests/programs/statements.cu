// Shapes of code into which the debugger must get its marks without changing what it computes.
#include <cstdio>
#include <cuda_fp16.h>
// clang-format off
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define SAFELY(...) do { __VA_ARGS__; } while (0)
#define UNROLL _Pragma("unroll")

enum class Mode : char { OFF, ON = -3 };
struct Base { short id; };
struct Derived : Base { double weight; union { int whole; float real; }; Mode mode; };
template <class T, int N = 2> struct Pack { T items[N]; };
struct Counter {
    int count;
    __device__ Counter(int start) : count(start + 1) { count *= 2; }
    __device__ int operator()(int step) { return count += step; }
};
struct Shape { __device__ virtual int sides() { return 4; } };
__constant__ int table[3] = {7, 8, 9};

__host__ __device__ constexpr int cube(int x) { return x * x * x; }
__host__ __device__ int both(int x) { if (x > 1) return x; else if (x) return -1; else return 0; }
template <class... T> __device__ int total(T... parts) { return (parts + ...); }
template <class T> __device__ int kind(T value)
{
    if constexpr (sizeof(T) == 4) { int narrow = value; return narrow; }
    else return 8;
}
__device__ int factorial(int n)
{
    if (n < 2)
        return 1; // bottom
    return n * factorial(n - 1);
}
__device__ __forceinline__ int shifted(int x)
{
    int y = x + 100;
    return y; // shifted
}

__global__ void all(int *out, Pack<float> pack, const int *__restrict__, int register_count)
{
    constexpr int CUBE = cube(2);
    int sum = 0, array[CUBE] = {1, 2, 3};
    int &alias = array[1];
    Derived derived = {{5}, 0.1, {6}, Mode::ON};
    __half half = __float2half(1.5f);
    EACH(i, 2) sum += i;
    EACH(j, 2) {
        int sum = j; // shadow
        alias += sum;
    }
    if (sum) SAFELY(sum++); else sum--;
    if (int twice = 2 * sum; twice > 1)
        UNROLL
        for (int k = 0; k < 2; k++)
            sum += twice;
    else
#pragma unroll 2
        for (;;) break;
#if 0
    sum = -1;
#else
    for (int item : array) sum += item;
#endif
    switch (sum % 3) {
    case 0: sum++;
    case 1:
    case 2: { sum += 2; break; }
    default: ;
    }
    do {
        if (++sum % 2) continue;
    } while (sum < 24);
    while (int left = 26 - sum)
        sum += left > 0;
again:
    if (++sum < 28) goto again;
    auto [first, second] = make_int2(1, 2);
    Counter counter(1); // bound
    first *= 10;
    auto add = [=](auto more) mutable { return sum += more; };
    Shape shape, *some = &shape;
    sum += add(1) + counter(2) + some->sides() + first + second + both(2) + total(1) + total(1, 2);
    sum += kind(1) + kind(1.0) + factorial(3) + shifted(1) * shifted(2) + table[1];
    *out = sum; // end
}

int main()
{
    int *out;
    cudaMallocManaged(&out, sizeof(int));
    all<<<1, 1>>>(out, {{0.5f, 2}}, nullptr, both(0));
    cudaDeviceSynchronize();
    printf("%d\n", *out);
}
