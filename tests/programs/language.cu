// What device code can use. Each kernel fills a buffer, whose digest is printed; language.txt holds
// what a GPU printed. It has no race. Build with -rdc=true.
#include <alloca.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

constexpr int BLOCKS = 3, THREADS = 96, SLOTS = BLOCKS * THREADS;
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ int weights[4] = {3, -1, 4, -1};
__device__ int table[3] = {10, 20, 30}, *cursor = &table[1];

__device__ int fibonacci(int n)
{
    int local[2] = {n - 1, n - 2};
    return n < 2 ? n : fibonacci(local[n % 2]) + fibonacci(local[1 - n % 2]);
}

__global__ void recursion(int *out)
{
    out[GID] = fibonacci(GID % 11) + weights[GID % 4] + cursor[GID % 2];
}

struct Shape {
    __device__ virtual int area(int size) const = 0;
    __device__ virtual ~Shape()
    {
    }
};

template <int Factor> struct Scaled : Shape {
    __device__ int area(int size) const override
    {
        return Factor * size;
    }
};

__device__ int (*const operations[])(int) = {fibonacci, nullptr};

__global__ void indirect_calls(int *out)
{
    Shape *shape = GID % 3 ? (Shape *)new Scaled<2> : new Scaled<5>;
    out[GID] = shape->area(operations[0](GID % 5));
    delete shape;
}

struct Record {
    char tag;
    double weight;
    short parts[5];
};

__device__ __noinline__ Record shifted(Record record, int at)
{
    record.parts[at] += record.tag;
    return record;
}

__global__ void structs_and_switches(int *out)
{
    Record record = shifted({-3, 2.5, {1, 2, 3, 4, 5}}, GID % 5);
    int result = record.parts[GID % 3] * record.weight;
    switch (GID % 9) {
    case 0:
        result += 7;
        break;
    case 1:
        result *= 3;
    case 2:
        result -= 11;
        break;
    case 3:
        result ^= 5;
        break;
    case 4:
        return;
    case 5:
        result <<= 2;
        break;
    case 6:
        result /= 2;
        break;
    case 7:
        result = -result;
    }
    out[GID] = result;
}

__global__ void mathematics(int *out)
{
    float x = GID * 0.37f + 0.1f;
    double y = GID * 123.456;
    float sum = sinf(x) + logf(x) + powf(x, 0.3f) + erff(x) + fmodf(x, 1.5f) + atan2f(x, 2);
    out[GID] = lrint(16 * (sum + cos(y) + cbrt(y) + exp(-y) + tgamma(1.0 + GID % 4)));
}

__global__ void narrow_reals(int *out)
{
    __half2 pair = __hfma2(__floats2half2_rn(GID, 0.5f), __float2half2_rn(1.25f), __half2{1, 2});
    __nv_bfloat16 brain = __hmul(__float2bfloat16(GID * 1.5f), __float2bfloat16(3));
    out[GID] = __half_as_short(__low2half(pair)) * 65536 + __bfloat16_as_short(brain);
}

__global__ void divergent_warps(int *out)
{
    int lane = threadIdx.x % 32, value = GID;
    unsigned odd = __ballot_sync(~0u, lane % 2);
    if (lane % 2)
        value = __shfl_xor_sync(odd, value, 2) + __popc(__match_any_sync(odd, lane / 6));
    else
        value = __reduce_add_sync(~odd, value);
    if (lane < 5)
        value += __shfl_sync(~0u, value, 20);
    else
        value -= __shfl_sync(~0u, value * 2, 3);
    if (threadIdx.x >= 70)
        return;
    out[GID] = value + __syncthreads_count(value % 3) + 1000 * __syncthreads_or(GID == 100) +
               __popc(__ballot_sync(~0u, true));
}

__global__ void groups(int *out)
{
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int sum = cg::reduce(tile, (int)GID, cg::plus<int>());
    auto part = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), GID % 3);
    out[GID] = sum + cg::inclusive_scan(part, (int)GID) * tile.meta_group_rank();
}

__device__ __noinline__ int sum_of_squares(int count)
{
    int *numbers = (int *)alloca(count * sizeof(int)), sum = 0;
    short *squares = (short *)alloca(count * sizeof(short));
    for (int i = 0; i < count; i++)
        numbers[i] = i, squares[i] = i * i;
    for (int i = 0; i < count; i++)
        sum += squares[numbers[i]];
    return sum;
}

__global__ void growing_frames(int *out)
{
    for (int round = 0; round < 200; round++)
        out[GID] += sum_of_squares(1 + GID % 13);
}

__constant__ cudaTextureObject_t texture;

// The coordinates reach past every edge, and lie on eighths of a texel.
template <bool IsScaled> __global__ void sampling(int *out)
{
    float x = (GID % 24 * 5 - 43.f) / 8, y = (GID / 24 * 7 - 21.f) / 8;
    float2 texel = tex2D<float2>(texture, IsScaled ? x / 8 : x, IsScaled ? y / 4 : y);
    out[GID] = lrintf(texel.x * 64) + 100000 * lrintf(texel.y * 64);
}

__global__ void fetching(int *out)
{
    out[GID] = tex1Dfetch<short>(texture, GID - 3);
}

__global__ void fetching_fractions(int *out)
{
    out[GID] = lrintf(1000 * tex1Dfetch<float>(texture, GID - 3));
}

__global__ void child(int *out, Record record, int depth)
{
    out[threadIdx.x] += record.parts[4] * depth;
    __syncthreads();
    if (threadIdx.x == 0 && depth < 3)
        child<<<1, 8>>>(out + 4, record, depth + 1);
}

__global__ void doubling(int *out)
{
    out[threadIdx.x] *= 2;
}

__global__ void launches_from_the_device(int *out)
{
    if (threadIdx.x > 0)
        return;
    doubling<<<1, 16, 0, cudaStreamTailLaunch>>>(out + GID);
    child<<<1, 8>>>(out + GID, Record{1, 0, {0, 0, 0, 0, (short)(blockIdx.x + 1)}}, 1);
}

__global__ void printing(int *out)
{
    if (GID == 0)
        printf("%5d|%-4u|%c|%s|%.3f|%lld|%#x|%e|%%|%hd\n", -12, 7u, 'x', "text", 2.5f, -1ll << 40,
               255, 1e-7, (short)-2);
}

static void show(const char *name, void (*kernel)(int *))
{
    int *out;
    cudaMallocManaged(&out, SLOTS * sizeof *out);
    cudaMemset(out, 0, SLOTS * sizeof *out);
    kernel<<<BLOCKS, THREADS>>>(out);
    const char *ending = cudaGetErrorName(cudaDeviceSynchronize());
    unsigned digest = 0;
    for (int i = 0; i < SLOTS; i++)
        digest = digest * 31 + out[i];
    printf("%s: %s %08x\n", name, ending, digest);
    cudaFree(out);
}

#define SHOW(kernel) show(#kernel, kernel)

static void bind(const cudaResourceDesc &resource, const cudaTextureDesc &sampler)
{
    cudaTextureObject_t handle;
    cudaCreateTextureObject(&handle, &resource, &sampler, nullptr);
    cudaMemcpyToSymbol(texture, &handle, sizeof handle);
}

static void show_textures()
{
    float texels[4][16];
    for (int i = 0; i < 64; i++)
        texels[i / 16][i % 16] = i * i % 23 - 9.5f;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, 8, 4);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 64, 64, 4, cudaMemcpyHostToDevice);
    for (int choice = 0; choice < 16; choice++) {
        auto edge = (cudaTextureAddressMode)(choice % 4);
        cudaTextureDesc sampler = {{edge, edge}, (cudaTextureFilterMode)(choice / 4 % 2)};
        sampler.borderColor[1] = 3;
        sampler.normalizedCoords = choice / 8;
        bind(resource, sampler);
        show("sampling", choice / 8 ? sampling<true> : sampling<false>);
    }
    resource = {cudaResourceTypeLinear};
    resource.res.linear = {nullptr, cudaCreateChannelDesc<short>(), sizeof texels};
    cudaMalloc(&resource.res.linear.devPtr, sizeof texels);
    cudaMemcpy(resource.res.linear.devPtr, texels, sizeof texels, cudaMemcpyHostToDevice);
    bind(resource, {});
    SHOW(fetching);
    bind(resource, {{}, cudaFilterModePoint, cudaReadModeNormalizedFloat});
    SHOW(fetching_fractions);
}

int main()
{
    SHOW(recursion);
    SHOW(indirect_calls);
    SHOW(structs_and_switches);
    SHOW(mathematics);
    SHOW(narrow_reals);
    SHOW(divergent_warps);
    SHOW(groups);
    SHOW(launches_from_the_device);
    SHOW(printing);
    SHOW(growing_frames);
    show_textures();
}
