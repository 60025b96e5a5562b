// Works out the bills of some orders, in two steps, each in a stream of its own.
#include <cstdio>

__global__ void price(const int *items, int *net)
{
    net[threadIdx.x] = items[threadIdx.x] * 250;
}

__global__ void add_tax(const int *net, int *gross)
{
    gross[threadIdx.x] = net[threadIdx.x] + net[threadIdx.x] / 5;
}

int main()
{
    const int orders = 64;
    int *items, *net, *gross;
    cudaMallocManaged(&items, orders * sizeof(int));
    cudaMallocManaged(&net, orders * sizeof(int));
    cudaMallocManaged(&gross, orders * sizeof(int));
    for (int i = 0; i < orders; i++)
        items[i] = 1 + i * 3 % 7;

    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    price<<<1, orders, 0, first>>>(items, net);
    add_tax<<<1, orders, 0, second>>>(net, gross);
    cudaDeviceSynchronize();

    int wrong = 0;
    for (int i = 0; i < orders; i++)
        wrong += gross[i] != items[i] * 300;
    printf("%d of %d bills are wrong\n", wrong, orders);
    return wrong != 0;
}
