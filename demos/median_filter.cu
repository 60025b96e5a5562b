// Removes the spikes from a signal: each sample becomes the median of itself and its neighbours.
#include <algorithm>
#include <cstdio>

__global__ void median_filter(const int *signal, int n, int *smooth)
{
    __shared__ int window[3];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 1 || i >= n - 1)
        return;
    for (int k = 0; k < 3; k++)
        window[k] = signal[i - 1 + k];
    int low = min(window[0], window[1]), high = max(window[0], window[1]);
    smooth[i] = max(low, min(high, window[2]));
}

int main()
{
    const int n = 500;
    int *signal, *smooth;
    cudaMallocManaged(&signal, n * sizeof(int));
    cudaMallocManaged(&smooth, n * sizeof(int));
    for (int i = 0; i < n; i++)
        signal[i] = i % 17 ? i : 9999;

    median_filter<<<(n + 127) / 128, 128>>>(signal, n, smooth);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    int wrong = 0;
    for (int i = 1; i < n - 1; i++) {
        int sorted[3];
        std::partial_sort_copy(signal + i - 1, signal + i + 2, sorted, sorted + 3);
        wrong += smooth[i] != sorted[1];
    }
    printf("%d samples are wrong\n", wrong);
    ok = ok && wrong == 0;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
