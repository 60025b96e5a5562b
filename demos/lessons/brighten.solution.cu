// Brightens a picture by STEP, a macro. Each thread takes one pixel. Usage: brighten WIDTH HEIGHT
#include <cstdio>
#include <cstdlib>

#include "picture.h"

__global__ void brighten(Picture picture)
{
    int x = threadIdx.x, y = threadIdx.y;
    int at = y * picture.width + x;
    picture.pixels[at] += STEP;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    Picture picture = {atoi(argv[1]), atoi(argv[2])};
    const int count = picture.width * picture.height;
    cudaMallocManaged(&picture.pixels, count * sizeof(int));
    for (int i = 0; i < count; i++)
        picture.pixels[i] = i * 7 % 200;

    brighten<<<1, dim3(picture.width, picture.height)>>>(picture);
    cudaDeviceSynchronize();

    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong += picture.pixels[i] != i * 7 % 200 + STEP;
    printf("%d of %d pixels are wrong\n", wrong, count);
    return wrong != 0;
}
