// Shrinks an image by keeping one pixel of each tile. Nothing here says which one.
#include <cstdio>

constexpr int TILE = 8, TILES = 4, SIDE = TILE * TILES;

__global__ void thumbnail(const int *image, int *small)
{
    __shared__ int kept;
    int pixel = image[(blockIdx.y * TILE + threadIdx.y) * SIDE + blockIdx.x * TILE + threadIdx.x];
    kept = pixel;
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0)
        small[blockIdx.y * TILES + blockIdx.x] = kept;
}

int main()
{
    int *image, *small;
    cudaMallocManaged(&image, SIDE * SIDE * sizeof(int));
    cudaMallocManaged(&small, TILES * TILES * sizeof(int));
    for (int i = 0; i < SIDE * SIDE; i++)
        image[i] = (i * 89 + 40) % 251;

    thumbnail<<<dim3(TILES, TILES), dim3(TILE, TILE)>>>(image, small);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int tile = 0; tile < TILES * TILES; tile++) {
        const int *corner = image + tile / TILES * TILE * SIDE + tile % TILES * TILE;
        bool from_tile = false;
        for (int i = 0; i < TILE * TILE; i++)
            from_tile |= small[tile] == corner[i / TILE * SIDE + i % TILE];
        printf("%4d%s", small[tile], tile % TILES == TILES - 1 ? "\n" : "");
        ok = ok && from_tile;
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
