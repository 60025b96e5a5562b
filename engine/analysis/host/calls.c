#include "engine/analysis/host/calls.h"

#include <glib.h>

static const RuntimeCall CALLS[] = {
    {"cudaLaunchKernel", HOST_LAUNCH, .stream = 6},
    {"cudaLaunchCooperativeKernel", HOST_LAUNCH, .stream = 6},
    {"cudaMemcpy", HOST_COPY, .writes = 1, .reads = 2, .twin = "cudaMemcpyAsync"},
    {"cudaMemcpyAsync", HOST_COPY, .stream = 5, .writes = 1, .reads = 2},
    {"cudaMemcpy2D", HOST_COPY, .writes = 1, .reads = 3, .twin = "cudaMemcpy2DAsync"},
    {"cudaMemcpy2DAsync", HOST_COPY, .stream = 8, .writes = 1, .reads = 3},
    {"cudaMemcpyToSymbol", HOST_COPY, .writes = 1, .reads = 2},
    {"cudaMemcpyToSymbolAsync", HOST_COPY, .stream = 6, .writes = 1, .reads = 2},
    {"cudaMemcpyFromSymbol", HOST_COPY, .writes = 1, .reads = 2},
    {"cudaMemcpyFromSymbolAsync", HOST_COPY, .stream = 6, .writes = 1, .reads = 2},
    {"cudaMemset", HOST_FILL, .writes = 1, .twin = "cudaMemsetAsync"},
    {"cudaMemsetAsync", HOST_FILL, .stream = 4, .writes = 1},
    {"cudaMemset2D", HOST_FILL, .writes = 1, .twin = "cudaMemset2DAsync"},
    {"cudaMemset2DAsync", HOST_FILL, .stream = 6, .writes = 1},
    {"cudaMalloc", HOST_ALLOCATE, .writes = 1, .size = 2},
    {"cudaMallocManaged", HOST_ALLOCATE, .writes = 1, .size = 2},
    {"cudaMallocHost", HOST_ALLOCATE, .writes = 1, .size = 2},
    {"cudaHostAlloc", HOST_ALLOCATE, .writes = 1, .size = 2},
    {"cudaMallocAsync", HOST_ALLOCATE, .stream = 3, .writes = 1, .size = 2},
    {"cudaMallocFromPoolAsync", HOST_ALLOCATE, .stream = 4, .writes = 1, .size = 2},
    {"cudaFree", HOST_RELEASE, .writes = 1},
    {"cudaFreeHost", HOST_RELEASE, .writes = 1},
    {"cudaFreeAsync", HOST_RELEASE, .stream = 2, .writes = 1},
    {"cudaDeviceSynchronize", HOST_WAIT, .stream = 0},
    {"cudaStreamSynchronize", HOST_WAIT, .stream = 1},
    {"cudaEventSynchronize", HOST_WAIT_FOR_EVENT, .event = 1},
    {"cudaEventRecord", HOST_RECORD, .stream = 2, .event = 1},
    {"cudaStreamWaitEvent", HOST_AWAIT, .stream = 1, .event = 2},
    {"cudaStreamDestroy", HOST_DESTROY, .stream = 1},
    {"cublas*", HOST_OTHER, .setter = "cublasSetStream"},
};

const RuntimeCall *host_call_named(const char *name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(CALLS); i++)
        if (g_pattern_match_simple(CALLS[i].name, name))
            return &CALLS[i];
    return NULL;
}
