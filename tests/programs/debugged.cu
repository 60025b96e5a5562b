// For the debugger. Its argument chooses what goes wrong in the last launch.
#include <cassert>
#include <cstdio>
#include <cstdlib>

#define SQUARE(x) ((x) * (x))
#define BUMP(a, b)                                                                                 \
    a++;                                                                                           \
    b++

constexpr int WIDTH = 4;

enum Side {
    LEFT,
    RIGHT
};

struct Point {
    float2 at;
    Side side;
    unsigned flags : 3;

    __device__ float norm() const
    {
        return SQUARE(at.x) + SQUARE(at.y); // norm
    }
};

template <class T> __device__ __forceinline__ T twice(T value)
{
    T doubled = value + value;
    return doubled; // doubled
}

template <class T> __global__ void shade(T *out, int launch)
{
    __shared__ T tile[2][WIDTH];
    const int x = threadIdx.x, y = threadIdx.y;
    Point point = {{float(x), float(y)}, x < 2 ? LEFT : RIGHT, 5};
    T sum = 0; // start
#pragma unroll
    for (int lap = 0; lap < 3; lap++) // loop
        sum += twice(T(x + lap));     // lap
    tile[y][x] = sum + point.norm();  // fill
    __syncthreads();
    auto mirrored = [&](int column) {
        return tile[y][WIDTH - 1 - column]; // lambda
    };
    out[(blockIdx.x * 2 + y) * WIDTH + x] = mirrored(x); // store
}

__global__ void count(int *total, int fault)
{
    extern __shared__ int scratch[];
    int lane = threadIdx.x, unused = 0;
    *total = *total + 1; // add
    BUMP(lane, unused);
    if (fault == 1 && threadIdx.x == 5)
        total[lane] = 0;                    // stray
    assert(fault != 2 || threadIdx.x != 6); // assert
    while (fault == 3 && threadIdx.x == 7) {
        lane++; // endless
    }
}

int main(int argc, char **argv)
{
    const int blocks = 1 << 20;
    float *reals;
    int *whole, *total;
    cudaMalloc(&reals, sizeof(float) * 2 * WIDTH * blocks);
    cudaMalloc(&whole, sizeof(int) * 2 * WIDTH * 2);
    cudaMallocManaged(&total, sizeof(int));
    *total = 0;
    const int fault = argc > 1 ? atoi(argv[1]) : 0;
    for (int launch = 0; launch < 9; launch++)
        shade<<<2, dim3(WIDTH, 2)>>>(whole, launch);
    if (fault == 4)
        shade<<<blocks, dim3(WIDTH, 2)>>>(reals, 9);
    count<<<1, 40, 16>>>(total, fault);
    cudaDeviceSynchronize();
    printf("total %d\n", *total);
}
