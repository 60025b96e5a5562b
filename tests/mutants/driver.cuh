// Gives each kernel fresh buffers of the size that it needs. The host reads the results. With an
// argument it prints a checksum of each kernel's, and without one nothing.
#include <cstdio>

enum {
    ROOM = 1024,
};

static int *buffers[2];

static void prepare(int inputs, int outputs)
{
    int values[ROOM];
    unsigned state = 1;
    for (int which = 0; which < 2; which++) {
        for (int &value : values) {
            state = state * 1664525u + 1013904223u;
            value = 1 + (state >> 8) % 200;
        }
        const size_t size = (which == 0 ? inputs : outputs) * sizeof(int);
        cudaFree(buffers[which]);
        cudaMalloc(&buffers[which], size);
        cudaMemcpy(buffers[which], values, size, cudaMemcpyHostToDevice);
    }
}

static void report(const char *name, int outputs, int argc)
{
    int values[ROOM];
    cudaMemcpy(values, buffers[1], outputs * sizeof(int), cudaMemcpyDeviceToHost);
    volatile unsigned long long sum = 0;
    for (int i = 0; i < outputs; i++)
        sum = sum * 1000003 + values[i];
    if (argc > 1)
        printf("%s %llx\n", name, sum);
}

#define ARGUMENTS buffers[0], buffers[1], 192
