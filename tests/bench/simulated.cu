// Work for timing the simulator. The arguments are a kernel's name and a size. It prints the bytes
// of device memory that it uses.
#include <cstdio>
#include <cub/block/block_scan.cuh>
#include <string>

constexpr int TILE = 16, THREADS = 256;

__global__ void matmul(const float *a, const float *b, float *c, int n)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
        b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void reduction(const int *values, int *total, int n)
{
    __shared__ int partial[THREADS];
    int i = blockIdx.x * THREADS + threadIdx.x;
    partial[threadIdx.x] = i < n ? values[i] : 0;
    __syncthreads();
    for (int step = THREADS / 2; step > 0; step /= 2) {
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}

__global__ void cub_scan(const int *values, int *sums, int n)
{
    using Scan = cub::BlockScan<int, THREADS>;
    __shared__ Scan::TempStorage storage;
    int i = blockIdx.x * THREADS + threadIdx.x, value = i < n ? values[i] : 0;
    Scan(storage).InclusiveSum(value, value);
    if (i < n)
        sums[i] = value;
}

// Several lines read each byte, from several threads.
__global__ void blur(const unsigned char *in, unsigned char *out, int n)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < 1 || i >= n - 1)
        return;
    int sum = in[i - 1];
    sum += 2 * in[i];
    sum += in[i + 1];
    out[i] = sum / 4;
}

static size_t allocated;

template <class T> static T *buffer(size_t count)
{
    T *data;
    cudaMalloc(&data, count * sizeof(T));
    cudaMemset(data, 1, count * sizeof(T));
    allocated += count * sizeof(T);
    return data;
}

int main(int, char **arguments)
{
    std::string kernel = arguments[1];
    int n = std::stoi(arguments[2]), blocks = (n + THREADS - 1) / THREADS;
    if (kernel == "matmul")
        matmul<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(
            buffer<float>(n * n), buffer<float>(n * n), buffer<float>(n * n), n);
    else if (kernel == "reduction")
        reduction<<<blocks, THREADS>>>(buffer<int>(n), buffer<int>(1), n);
    else if (kernel == "blur")
        blur<<<blocks, THREADS>>>(buffer<unsigned char>(n), buffer<unsigned char>(n), n);
    else
        cub_scan<<<blocks, THREADS>>>(buffer<int>(n), buffer<int>(n), n);
    printf("%zu\n", allocated);
    return cudaDeviceSynchronize();
}
