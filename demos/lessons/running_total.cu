// Turns daily sales into running totals, in place, doubling the reach in each round.
#include <cstdio>

constexpr int DAYS = 64;

__global__ void running_total(int *sales)
{
    __shared__ int sum[DAYS];
    int day = threadIdx.x;
    sum[day] = sales[day];
    __syncthreads();
    for (int reach = 1; reach < DAYS; reach *= 2) {
        if (day >= reach)
            sum[day] += sum[day - reach];
        __syncthreads();
    }
    sales[day] = sum[day];
}

int main()
{
    int *sales, expected[DAYS], total = 0;
    cudaMallocManaged(&sales, DAYS * sizeof(int));
    for (int day = 0; day < DAYS; day++) {
        sales[day] = 1 + day * 7 % 10;
        expected[day] = total += sales[day];
    }

    running_total<<<1, DAYS>>>(sales);
    cudaDeviceSynchronize();

    int wrong = 0;
    for (int day = 0; day < DAYS; day++)
        wrong += sales[day] != expected[day];
    printf("%d of %d totals are wrong\n", wrong, DAYS);
    return wrong != 0;
}
