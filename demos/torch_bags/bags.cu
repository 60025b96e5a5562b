// A PyTorch extension that adds each row of a matrix to one of several bags.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void add_rows(const float *rows, const int64_t *bag_of, float *bags, int width)
{
    const int row = blockIdx.x;
    for (int column = threadIdx.x; column < width; column += blockDim.x)
        bags[bag_of[row] * width + column] += rows[row * width + column];
}

static at::Tensor bag_sums(const at::Tensor &rows, const at::Tensor &bag_of, int64_t count)
{
    at::Tensor bags = rows.new_zeros({count, rows.size(1)});
    add_rows<<<rows.size(0), 128, 0, c10::cuda::getCurrentCUDAStream()>>>(
        rows.data_ptr<float>(), bag_of.data_ptr<int64_t>(), bags.data_ptr<float>(), rows.size(1));
    return bags;
}

TORCH_LIBRARY(bags, library)
{
    library.def("bag_sums", bag_sums);
}
