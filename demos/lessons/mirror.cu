// Mirrors a row of pixels, by way of shared memory.
#include <cstdio>

constexpr int WIDTH = 64;

__global__ void mirror(const int *row, int *mirrored)
{
    __shared__ int tile[WIDTH];
    int x = threadIdx.x;
    tile[x] = row[x];
    mirrored[x] = tile[WIDTH - 1 - x];
}

int main()
{
    int *row, *mirrored;
    cudaMallocManaged(&row, WIDTH * sizeof(int));
    cudaMallocManaged(&mirrored, WIDTH * sizeof(int));
    for (int x = 0; x < WIDTH; x++)
        row[x] = 100 + x;

    mirror<<<1, WIDTH>>>(row, mirrored);
    cudaDeviceSynchronize();

    int wrong = 0;
    for (int x = 0; x < WIDTH; x++)
        wrong += mirrored[x] != row[WIDTH - 1 - x];
    printf("%d of %d pixels are wrong\n", wrong, WIDTH);
    return wrong != 0;
}
