// Sorts on the device alone: a block partitions its range, and launches a kernel for each side.
// Short ranges go to a selection sort. Build with -rdc=true.
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int THREADS = 64, SHORT_RANGE = 48;

__global__ void selection_sort(int *keys, int n)
{
    __shared__ int smallest, smallest_at;
    for (int done = 0; done < n - 1; done++) {
        if (threadIdx.x == 0) {
            smallest = keys[done];
            smallest_at = done;
        }
        __syncthreads();
        for (int i = done + 1 + threadIdx.x; i < n; i += blockDim.x) {
            if (keys[i] < smallest) {
                smallest = keys[i];
                smallest_at = i;
            }
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            keys[smallest_at] = keys[done];
            keys[done] = smallest;
        }
    }
}

__global__ void quicksort(int *keys, int *spare, int n);

__device__ void launch_sort(int *keys, int *spare, int n)
{
    if (n > SHORT_RANGE)
        quicksort<<<1, THREADS>>>(keys, spare, n);
    else if (n > 1)
        selection_sort<<<1, THREADS>>>(keys, n);
}

// Smaller keys fill `spare` from the left and larger ones from the right; the gap is the pivot's.
__global__ void quicksort(int *keys, int *spare, int n)
{
    __shared__ int smaller, larger;
    int pivot = keys[n / 2];
    if (threadIdx.x == 0)
        smaller = larger = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        int key = keys[i];
        if (key < pivot)
            spare[smaller++] = key;
        else if (key > pivot)
            spare[n - 1 - atomicAdd(&larger, 1)] = key;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        keys[i] = i < smaller || i >= n - larger ? spare[i] : pivot;
    __syncthreads();
    if (threadIdx.x == 0) {
        launch_sort(keys, spare, smaller);
        launch_sort(keys + n - larger, spare + n - larger, larger);
    }
}

int main()
{
    const int n = 400;
    int *keys, *spare;
    cudaMallocManaged(&keys, n * sizeof(int));
    cudaMalloc(&spare, n * sizeof(int));
    for (int i = 0; i < n; i++)
        keys[i] = (i * i * 31 + i * 7919) % 1009;
    std::vector<int> expected(keys, keys + n);
    std::sort(expected.begin(), expected.end());

    quicksort<<<1, THREADS>>>(keys, spare, n);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    printf("least %d, median %d, greatest %d\n", keys[0], keys[n / 2], keys[n - 1]);
    ok = ok && std::equal(expected.begin(), expected.end(), keys);
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
