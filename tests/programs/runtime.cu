// The runtime's functions, used rightly and wrongly. runtime.txt holds what a GPU printed.
#include <cassert>
#include <cstdio>
#include <cstdlib>

#define SHOW(call) show(#call, call)
#define VALUE(expression) printf("%s = %lld\n", #expression, (long long)(expression))

static void show(const char *call, cudaError_t error)
{
    printf("%s: %s, %s\n", call, cudaGetErrorName(error), cudaGetErrorString(error));
}

__device__ int table[4] = {1, 2, 3, 4};
__managed__ int counter = 40;

__global__ void add(int *values, int amount)
{
    assert(amount >= 0);
    values[threadIdx.x] += amount + table[threadIdx.x % 4];
    atomicAdd(&counter, 1);
}

static void memory()
{
    int host[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *device, *pinned;
    SHOW(cudaMalloc(&device, 1ull << 50));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&device, sizeof host));
    SHOW(cudaMallocHost(&pinned, sizeof host));
    SHOW(cudaMemcpy(device, host, sizeof host, cudaMemcpyDefault));
    SHOW(cudaMemcpy(host, device, 1 << 24, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(nullptr, host, sizeof host, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, sizeof host, (cudaMemcpyKind)9));
    SHOW(cudaMemset(host, 0, sizeof host));
    SHOW(cudaMemset(device + 1, 1, 2));
    SHOW(cudaMemcpyToSymbol(table, host + 6, 8, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 32));
    SHOW(cudaMemcpyFromSymbol(host, host, 4));
    add<<<1, 8>>>(device, 100);
    SHOW(cudaMemcpyAsync(pinned, device, sizeof host, cudaMemcpyDeviceToHost));
    SHOW(cudaDeviceSynchronize());
    VALUE(pinned[1] + pinned[7]);
    VALUE(counter);
    cudaPointerAttributes attributes;
    for (int *pointer : {device + 2, pinned, host}) {
        cudaPointerGetAttributes(&attributes, pointer);
        VALUE(attributes.type);
    }
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeHost(pinned));
}

static void boxes()
{
    char host[2][3][4] = {{"abc", "def", "ghi"}, {"jkl", "mno", "pqr"}}, back[3][4] = {};
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(4, 3, 2);
    SHOW(cudaMalloc3D(&copy.dstPtr, copy.extent));
    copy.srcPtr = make_cudaPitchedPtr(host, 4, 4, 3);
    copy.kind = cudaMemcpyHostToDevice;
    SHOW(cudaMemcpy3D(&copy));
    size_t pitch = copy.dstPtr.pitch;
    char *slice = (char *)copy.dstPtr.ptr + 3 * pitch;
    SHOW(cudaMemset2D(slice + 1, pitch, '-', 1, 2));
    SHOW(cudaMemcpy2D(back, 2, slice, pitch, 4, 3, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 4, slice, pitch, 4, 3, cudaMemcpyDeviceToHost));
    printf("%s %s %s\n", back[0], back[1], back[2]);
}

static void streams(int *values)
{
    cudaStream_t stream;
    cudaEvent_t start, end;
    float milliseconds = -1;
    SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    SHOW(cudaEventRecord(start, stream));
    SHOW(cudaEventElapsedTime(&milliseconds, start, end));
    add<<<1, 4, 0, stream>>>(values, 1);
    SHOW(cudaLaunchHostFunc(
             stream, [](void *) { puts("callback"); }, nullptr)
             ?: cudaStreamSynchronize(stream));
    SHOW(cudaEventRecord(end, stream));
    SHOW(cudaEventSynchronize(end));
    SHOW(cudaEventElapsedTime(&milliseconds, start, end));
    VALUE(milliseconds >= 0);
    SHOW(cudaStreamDestroy(stream));
}

static void devices()
{
    cudaDeviceProp properties;
    int value;
    SHOW(cudaSetDevice(99));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    VALUE(properties.warpSize + properties.maxThreadsDim[2] + properties.maxGridSize[1]);
    VALUE(properties.sharedMemPerBlock + properties.cooperativeLaunch + properties.managedMemory);
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    VALUE(value == properties.multiProcessorCount);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, add, 256, 0));
    VALUE(value);
}

static void failures(int *values)
{
    cudaGetLastError();
    add<<<0, 1>>>(values, 1);
    VALUE(cudaGetLastError() != cudaSuccess);
    add<<<1, 2000>>>(values, 1);
    VALUE(cudaGetLastError() != cudaSuccess);
    add<<<1, 1, 1 << 20>>>(values, 1);
    VALUE(cudaGetLastError() != cudaSuccess);
    add<<<1, 1>>>(values, -1);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&values, 4));
}

int main()
{
    int *values;
    cudaMalloc(&values, 16);
    memory();
    boxes();
    streams(values);
    devices();
    failures(values);
}
