// No kernel of its own. Given an argument, it reads the product before the handle's stream ends.
#include <cublas_v2.h>

// An inline function has a line table of its own.
inline void fetch(float *host, const float *x)
{
    cudaMemcpy(host, x, 4 * sizeof *x, cudaMemcpyDeviceToHost);
}

int main(int count, char **)
{
    float *x, host[4] = {1, 2, 3, 4}, two = 2;
    cublasHandle_t handle;
    cudaStream_t stream;
    cudaMalloc(&x, sizeof host);
    cublasCreate(&handle);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cublasSetStream(handle, stream);
    cudaMemcpyAsync(x, host, sizeof host, cudaMemcpyHostToDevice, stream);
    cublasSscal(handle, 4, &two, x, 1);
    if (count == 1)
        cudaStreamSynchronize(stream);
    fetch(host, x);
}
