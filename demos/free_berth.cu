// Gives each arriving ship, in a port of its own, a free berth that is deep enough for it.
#include <cassert>
#include <cstdio>

__global__ void free_berth(const bool *taken, const int *depths, const int *draughts, int *berths)
{
    __shared__ int berth;
    int draught = draughts[blockIdx.x];
    int mine = blockIdx.x * blockDim.x + threadIdx.x;
    if (!taken[mine])
        berth = mine;
    __syncthreads();
    assert(depths[berth] > draught);
    if (threadIdx.x == 0)
        berths[blockIdx.x] = berth;
}

int main()
{
    const int ships = 3, per_port = 80;
    bool *taken;
    int *depths, *draughts, *berths;
    cudaMallocManaged(&taken, ships * per_port * sizeof(bool));
    cudaMallocManaged(&depths, ships * per_port * sizeof(int));
    cudaMallocManaged(&draughts, ships * sizeof(int));
    cudaMallocManaged(&berths, ships * sizeof(int));
    for (int i = 0; i < ships * per_port; i++) {
        taken[i] = i % 3 == 0;
        depths[i] = 4 + i * 7 % 19;
    }
    for (int ship = 0; ship < ships; ship++)
        draughts[ship] = 19 + ship;

    free_berth<<<ships, per_port>>>(taken, depths, draughts, berths);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int ship = 0; ok && ship < ships; ship++) {
        int berth = berths[ship];
        printf("ship %d: berth %d, %d m deep\n", ship, berth, depths[berth]);
        ok = berth / per_port == ship && !taken[berth] && depths[berth] > draughts[ship];
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
