// Runs one instruction form in each block. The arguments are the file of operands, the file for the
// results, the number of forms, and the number of cases of each.
#include <cstdio>
#include <cstdlib>

using Bits = unsigned long long;

#define FORM(number, code)                                                                         \
    case number:                                                                                   \
        asm volatile(code : "=l"(d) : "l"(a), "l"(b), "l"(c), "l"(e), "l"(cell) : "memory");       \
        break;

__global__ void __launch_bounds__(1024) run_forms(const Bits *operands, Bits *results)
{
    const Bits *mine = operands + blockIdx.x * 4 * blockDim.x + threadIdx.x;
    Bits a = mine[0], b = mine[blockDim.x], c = mine[2 * blockDim.x], e = mine[3 * blockDim.x];
    Bits d = 0, *cell = results + blockIdx.x * blockDim.x + threadIdx.x;
    switch (blockIdx.x) {
        // The forms.
    }
    *cell = d;
}

int main(int, char **arguments)
{
    size_t forms = atoi(arguments[3]), cases = atoi(arguments[4]), count = forms * cases;
    Bits *operands, *results;
    cudaMallocManaged(&operands, 4 * count * sizeof(Bits));
    cudaMallocManaged(&results, count * sizeof(Bits));
    if (fread(operands, sizeof(Bits), 4 * count, fopen(arguments[1], "rb")) != 4 * count)
        return 1;
    run_forms<<<forms, cases>>>(operands, results);
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    return fwrite(results, sizeof(Bits), count, fopen(arguments[2], "wb")) != count;
}
