// Launches for timing the filter against racecheck. Each is timed on its second launch, which has
// other arguments, so it is no repeat and pays for no setting up.
#include <chrono>
#include <cstdio>

constexpr int SIDE = 512, TILE = 32, COUNT = 1 << 24, THREADS = 256;

__global__ void __launch_bounds__(TILE *TILE) product(const float *in, float *out)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        left[y][x] = in[row * SIDE + start + x];
        right[y][x] = in[(start + y) * SIDE + column];
        __syncthreads();
        for (int step = 0; step < TILE; step++)
            sum += left[y][step] * right[step][x];
        __syncthreads();
    }
    out[row * SIDE + column] = sum;
}

__global__ void reduction(const float *in, float *out)
{
    __shared__ float sums[THREADS];
    sums[threadIdx.x] = in[blockIdx.x * THREADS + threadIdx.x];
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}

__global__ void transpose(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + 1];
    const int x = threadIdx.x, y = threadIdx.y, side = gridDim.x * TILE;
    tile[y][x] = in[(blockIdx.y * TILE + y) * side + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * side + blockIdx.y * TILE + x] = tile[x][y];
}

int main()
{
    const struct {
        const char *name;
        void (*kernel)(const float *, float *);
        dim3 grid, block;
    } jobs[] = {{"product", product, {SIDE / TILE, SIDE / TILE}, {TILE, TILE}},
                {"reduction", reduction, COUNT / THREADS, THREADS},
                {"transpose", transpose, {4096 / TILE, 4096 / TILE}, {TILE, TILE}}};
    float *in, *out;
    cudaMalloc(&in, COUNT * sizeof *in);
    cudaMalloc(&out, COUNT * sizeof *out);
    cudaMemset(in, 0, COUNT * sizeof *in);
    for (const auto &job : jobs) {
        job.kernel<<<1, job.block>>>(in, out);
        cudaDeviceSynchronize();
        const auto start = std::chrono::steady_clock::now();
        job.kernel<<<job.grid, job.block>>>(in, out);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        const std::chrono::duration<double, std::milli> taken =
            std::chrono::steady_clock::now() - start;
        printf("%s %.3f\n", job.name, taken.count());
    }
}
