// Works out a loan's balance after each month: last month's, plus interest, less a payment.
#include <cstdio>

__global__ void amortise(int *debt, int months)
{
    int month = blockIdx.x * blockDim.x + threadIdx.x;
    if (month > 0 && month < months)
        debt[month] = debt[month - 1] + debt[month - 1] / 400 - 900;
}

int main()
{
    const int months = 128;
    int *debt;
    cudaMallocManaged(&debt, months * sizeof(int));
    for (int month = 0; month < months; month++)
        debt[month] = month == 0 ? 120000 : 0;

    amortise<<<months / 32, 32>>>(debt, months);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    printf("%d is left after %d months\n", debt[months - 1], months - 1);
    for (int month = 0, left = 120000; month < months; month++, left += left / 400 - 900)
        ok = ok && debt[month] == left;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
