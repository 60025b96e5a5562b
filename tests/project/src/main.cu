// Usage: app FILE. Counts the values above the limit that FILE holds, and writes result.txt.
#include <cstdio>

#include "tally.cuh"

int total(const int *counts, int blocks);

int main(int argc, char **argv)
{
    const int blocks = 2, size = blocks * BLOCK;
    int limit, host[size], *values, *counts;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : nullptr;
    if (!file || fscanf(file, "%d", &limit) != 1) {
        fputs("usage: app FILE\n", stderr);
        return 2;
    }
    for (int i = 0; i < size; i++)
        host[i] = i;
    cudaMalloc(&values, sizeof host);
    cudaMalloc(&counts, blocks * sizeof(int));
    cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
    tally<<<blocks, BLOCK>>>(values, limit, counts);
    const int found = total(counts, blocks);
    fprintf(fopen("result.txt", "w"), "%d\n", found);
    puts(found == size - 1 - limit ? "PASS" : "FAIL");
    return found != size - 1 - limit;
}
