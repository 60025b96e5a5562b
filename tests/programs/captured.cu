// The second launch reaches memory in every way that a capture must keep, and prints what it finds.
#include <cstdio>

struct Node {
    Node *next;
    int value;
};

struct Shape {
    __device__ virtual int sides() const
    {
        return 0;
    }
};
struct Square : Shape {
    __device__ int sides() const override
    {
        return 4;
    }
};

#ifdef EDITED
__device__ __noinline__ int added(int x)
{
    return x + 1000;
}
__device__ int (*other)(int) = added;
#else
#define other(x) (x)
#endif

__device__ int twice(int x)
{
    return 2 * x;
}

__constant__ int scale = 1;
static __device__ int counter = 5;
__device__ int *counted;
__device__ int (*operation)(int);
__device__ Shape *shape;

__global__ void prepare(Node *nodes, char *huge, size_t size)
{
    nodes[0] = {new Node{nullptr, 7}, 3};
    counter++;
    counted = &counter;
    operation = twice;
    shape = new Square;
    huge[size / 2] = 9;
}

namespace
{
__global__ void show(const Node *list, const char *huge, size_t size, const int *dense,
                     cudaTextureObject_t texture, const int *unset, int *out)
{
    if (threadIdx.x == 0)
        printf("block %d,%d: %d %d %d %d %d %d %d %d\n", blockIdx.x, blockIdx.y,
               list->value + list->next->value, *counted, scale, operation(21), shape->sides(),
               huge[size / 2], dense[700000 + blockIdx.x], other(tex1Dfetch<int>(texture, 5)));
    if (blockIdx.x == 2 && unset[1] > 0)
        return;
    if (blockIdx.x == 1)
        out[blockIdx.y] = threadIdx.x;
}
} // namespace

int main()
{
    const size_t size = 4ULL << 30, count = 1 << 20;
    Node *nodes;
    char *huge;
    int *dense, *unreached, *unset, *out, three = 3;
    cudaMalloc(&nodes, sizeof(Node));
    cudaMalloc(&huge, size);
    cudaMallocManaged(&dense, count * sizeof(int));
    cudaMallocManaged(&unreached, 16 * count);
    cudaMalloc(&unset, 2 * sizeof(int));
    cudaMalloc(&out, 2 * sizeof(int));
    for (size_t index = 0; index < 4 * count; index++)
        dense[index % count] = unreached[index] = index % count;
    cudaMemcpy(unset, &three, sizeof three, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(scale, &three, sizeof three);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {dense, cudaCreateChannelDesc<int>(), 64};
    cudaTextureDesc sampler = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
    prepare<<<1, 1>>>(nodes, huge, size);
    show<<<dim3(3, 2), 2>>>(nodes, huge, size, dense, texture, unset, out);
    cudaDeviceSynchronize();
}
