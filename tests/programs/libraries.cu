// Thrust's algorithms, which run CUB's kernels. It has no race; libraries.txt holds what a GPU
// printed.
#include <cstdio>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

struct Scatter {
    __device__ unsigned operator()(unsigned i) const
    {
        return i * 2654435761u >> 12;
    }
};

struct IsOdd {
    __device__ bool operator()(unsigned value) const
    {
        return value % 2;
    }
};

int main()
{
    thrust::device_vector<unsigned> values(20000), others(20000);
    thrust::tabulate(values.begin(), values.end(), Scatter());
    printf("sum %u\n", thrust::reduce(values.begin(), values.end()));
    thrust::inclusive_scan(values.begin(), values.end(), others.begin());
    printf("scan %u\n", (unsigned)others[17000]);
    auto end = thrust::copy_if(values.begin(), values.end(), others.begin(), IsOdd());
    printf("odd %d, last %u\n", (int)(end - others.begin()), (unsigned)end[-1]);
    thrust::sort(values.begin(), values.end());
    printf("median %u\n", (unsigned)values[10000]);
}
