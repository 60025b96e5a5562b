// Thrust's algorithms, which run CUB's kernels, against the standard library's. It has no race.
#include <algorithm>
#include <cuda_bf16.h>
#include <numeric>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include <vector>

using Host = std::vector<unsigned>;
using Device = thrust::device_vector<unsigned>;

struct IsOdd {
    __host__ __device__ bool operator()(unsigned value) const
    {
        return value % 2;
    }
};

// This device has no instruction for it.
__global__ void count_coarsely()
{
    __shared__ __nv_bfloat16 count;
    atomicAdd(&count, __float2bfloat16(1));
}

static bool is_equal(const Device &device, const Host &host)
{
    Host copy(device.size());
    thrust::copy(device.begin(), device.end(), copy.begin());
    return copy == host;
}

int main()
{
    count_coarsely<<<1, 64>>>();
    Host numbers(20000), expected(numbers.size());
    for (unsigned i = 0; i < numbers.size(); i++)
        numbers[i] = i * 2654435761u >> 12;
    Device values = numbers, results(numbers.size());

    std::partial_sum(numbers.begin(), numbers.end(), expected.begin());
    thrust::inclusive_scan(values.begin(), values.end(), results.begin());
    if (!is_equal(results, expected) ||
        thrust::reduce(values.begin(), values.end()) != expected.back())
        return 1;
    std::copy_if(numbers.begin(), numbers.end(), expected.begin(), IsOdd());
    thrust::copy_if(values.begin(), values.end(), results.begin(), IsOdd());
    std::sort(numbers.begin(), numbers.end());
    thrust::sort(values.begin(), values.end());
    // In place: each block overwrites what those before it have read.
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    values.erase(thrust::unique(values.begin(), values.end()), values.end());
    return !is_equal(results, expected) || !is_equal(values, numbers);
}
