// Marks the rows of a table that are not in ascending order.
#include <algorithm>
#include <cstdio>

__global__ void unsorted_rows(const int *table, int width, bool *marks)
{
    __shared__ bool unsorted;
    const int *row = table + blockIdx.x * width;
    if (threadIdx.x == 0)
        unsorted = false;
    __syncthreads();
    for (int i = threadIdx.x; i + 1 < width; i += blockDim.x)
        if (row[i] > row[i + 1])
            unsorted = true;
    __syncthreads();
    if (threadIdx.x == 0)
        marks[blockIdx.x] = unsorted;
}

int main()
{
    const int rows = 4, width = 200;
    int *table;
    bool *marks;
    cudaMallocManaged(&table, rows * width * sizeof(int));
    cudaMallocManaged(&marks, rows * sizeof(bool));
    for (int i = 0; i < rows * width; i++)
        table[i] = i / width % 2 ? i % 37 : i;

    unsorted_rows<<<rows, 64>>>(table, width, marks);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int row = 0; row < rows; row++) {
        printf("row %d: %s\n", row, marks[row] ? "unsorted" : "sorted");
        ok = ok && marks[row] != std::is_sorted(table + row * width, table + (row + 1) * width);
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
