// The host's side of the kernels in textbook.txt: the same input for each, and a hash of its
// output.
#include <climits>
#include <cstdio>
#include <cuda_pipeline.h>

#define ARGS const int *in, int *out, int *aux, int n

static int host[4096], *in, *out, *aux;

static void prepare()
{
    unsigned seed = 1;
    for (int &value : host) {
        seed = seed * 1664525u + 1013904223u;
        value = (seed >> 8) % 1000;
    }
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMalloc(&aux, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof host);
    cudaMemset(aux, 0, sizeof host);
}

// It prints only if the program is given an argument. A list that threads fill has no fixed order.
static void report(const char *name, int argc, bool is_list)
{
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (unsigned value : host)
        hash = (is_list ? hash : hash * 31) + ((value * 2654435761u) ^ (value * value >> 3));
    if (argc > 1)
        printf("%s %u\n", name, hash);
    cudaFree(in);
    cudaFree(out);
    cudaFree(aux);
}
