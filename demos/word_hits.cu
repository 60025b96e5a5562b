// The seeding step of a DNA search: counts the words of a genome that also occur in a query.
// A first port of word_hits_cpu.c: threads share the loop, and the globals are as they were.
#include "word_hits.h"
#include <algorithm>

__device__ unsigned char word[WORD];
__device__ unsigned looked_up, masked, hits;

__device__ void unpack_word(const unsigned char *genome, int start)
{
    for (int k = 0; k < WORD; k++)
        word[k] = genome[(start + k) / 4] >> (start + k) % 4 * 2 & 3;
}

// A word such as ACACACAC matches everywhere, and says nothing.
__device__ int word_is_repeat()
{
    int echoes = 0;
    for (int k = 2; k < WORD; k++)
        echoes += word[k] == word[k - 2];
    return echoes >= WORD - 3;
}

__device__ unsigned word_code()
{
    unsigned code = 0;
    for (int k = 0; k < WORD; k++)
        code = code << 2 | word[k];
    return code;
}

__global__ void scan(const unsigned char *genome, int bases, const unsigned char *index)
{
    int first = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    for (int start = first; start <= bases - WORD; start += threads) {
        unpack_word(genome, start);
        if (word_is_repeat()) {
            masked++;
        } else {
            looked_up++;
            hits += index[word_code()];
        }
    }
}

static const unsigned char *upload(const unsigned char *host, size_t size)
{
    unsigned char *device;
    cudaMalloc(&device, size);
    cudaMemcpy(device, host, size, cudaMemcpyHostToDevice);
    return device;
}

static unsigned download(const unsigned &counter)
{
    unsigned value = 0;
    cudaMemcpyFromSymbol(&value, counter, sizeof value);
    return value;
}

int main(int argc, char **argv)
{
    int bases = genome_length(argc, argv), blocks = std::min(bases / 1024, 1024);
    unsigned char *genome = make_genome(bases), *index = index_query(genome);
    download(hits); // starts CUDA and loads the module, before the clock does

    double start = milliseconds();
    const unsigned char *device_genome = upload(genome, bases / 4 + 1);
    const unsigned char *device_index = upload(index, INDEX_SIZE);
    double uploaded = milliseconds();
    scan<<<blocks, 256>>>(device_genome, bases, device_index);
    cudaDeviceSynchronize();
    if (argc > 2)
        fprintf(stderr, "upload: %.2f ms\nscan: %.2f ms\n", uploaded - start,
                milliseconds() - uploaded);

    free(genome);
    free(index);
    return report(bases, download(looked_up), download(masked), download(hits));
}
