// Runs one matrix form in each block. The argument is a file with a State for each, which it
// updates.
#include <cstdio>

constexpr int THREADS = 128, REGISTERS = 56, WORDS = 4096;

struct State {
    unsigned registers[THREADS][REGISTERS], memory[WORDS];
};

#define FORM(number, code)                                                                         \
    case number:                                                                                   \
        asm volatile(code ::"l"(state.registers[threadIdx.x]), "r"(address), "r"(threadIdx.x)      \
                     : "memory");                                                                  \
        break;

__global__ void __launch_bounds__(THREADS) run_forms(State *states)
{
    __shared__ __align__(1024) unsigned memory[WORDS];
    State &state = states[blockIdx.x];
    for (int word = threadIdx.x; word < WORDS; word += THREADS)
        memory[word] = state.memory[word];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    const unsigned address = __cvta_generic_to_shared(memory);
    switch (blockIdx.x) {
        // The forms.
    }
    __syncthreads();
    for (int word = threadIdx.x; word < WORDS; word += THREADS)
        state.memory[word] = memory[word];
}

int main(int, char **arguments)
{
    static State host[256], *states;
    FILE *file = fopen(arguments[1], "r+b");
    const size_t count = fread(host, sizeof(State), 256, file);
    cudaMalloc(&states, sizeof host);
    cudaMemcpy(states, host, sizeof host, cudaMemcpyHostToDevice);
    run_forms<<<count, THREADS>>>(states);
    if (cudaGetLastError() || cudaMemcpy(host, states, sizeof host, cudaMemcpyDeviceToHost))
        return 1;
    rewind(file);
    return fwrite(host, sizeof(State), count, file) != count;
}
