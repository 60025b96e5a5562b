// Gives each kernel fresh buffers, with room on both sides for an index that strays. With an
// argument the program prints a checksum of each kernel's results, and without one nothing.
#include <cstdio>

enum {
    ROOM = 1024,
    MARGIN = 1 << 14,
    LENGTH = 3 * MARGIN,
};

static int *buffers;

static void prepare()
{
    static int values[2 * LENGTH];
    unsigned state = 1;
    for (int &value : values) {
        state = state * 1664525u + 1013904223u;
        value = 1 + (state >> 8) % 200;
    }
    if (buffers == nullptr)
        cudaMalloc(&buffers, sizeof values);
    cudaMemcpy(buffers, values, sizeof values, cudaMemcpyHostToDevice);
}

static void report(const char *name, int argc)
{
    static int values[LENGTH];
    cudaMemcpy(values, buffers + LENGTH, sizeof values, cudaMemcpyDeviceToHost);
    unsigned long long sum = 0;
    for (int value : values)
        sum = sum * 1000003 + value;
    if (argc > 1)
        printf("%s %llx\n", name, sum);
}

#define ARGUMENTS buffers + MARGIN, buffers + LENGTH + MARGIN, 192
