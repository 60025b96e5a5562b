/* The runtime's calls that put work in a stream, or make an order, as streams.c needs them. */
#include <stdlib.h>

#include "engine/probe/filter/filter.h"

enum {
    COPY_TO_HOST = 2
};

static unsigned capture_count;
/* Stands for the stream of a call whose arguments differ between toolkits. */
static char some_stream;

int cudaStreamIsCapturing(void *stream, int *status);

bool calls_any_capture(void)
{
    return capture_count > 0;
}

bool calls_is_capturing(void *stream)
{
    int capturing = 0;
    return capture_count > 0 && stream != NULL && stream != &some_stream &&
           (RUNTIME(cudaStreamIsCapturing)(stream, &capturing) != 0 || capturing != 0);
}

/* The pageable side of a copy is the host's business. */
static void see_copy(void *stream, const void *to, const void *from, size_t size)
{
    FilterRange ranges[2];
    Footprint footprint = {ranges, 0};
    const uint64_t starts[] = {(uintptr_t)from, (uintptr_t)to};
    for (int is_written = 0; is_written < 2; is_written++)
        if (starts[is_written] != 0 && pool_memory_type(starts[is_written]) != MEMORY_UNREGISTERED)
            ranges[footprint.count++] = (FilterRange){starts[is_written], starts[is_written] + size,
                                                      .is_written = is_written};
    streams_issue(stream, NULL, &footprint);
}

/* Only a copy to the host is sure to be over when the call returns. */
static void see_waiting_copy(void *stream, const void *to, const void *from, size_t size, int kind)
{
    see_copy(stream, to, from, size);
    if (kind == COPY_TO_HOST ||
        (kind == COPY_ANY_DIRECTION && pool_memory_type((uintptr_t)to) == MEMORY_UNREGISTERED))
        streams_finish(stream);
}

static void see_any_work(void *stream)
{
    if (stream == &some_stream)
        streams_invent(stream);
    streams_issue(stream, NULL, NULL);
}

/* Every argument of these is an integer or a pointer, or lies where such would. So one list of them
 * serves all, under another name in C. */
typedef int AnyCall(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                    void *, void *, void *, void *);

/* `action` follows a call that succeeded, unless a graph is capturing `stream`. */
#define FOLLOW_AS(name, fallback, stream_is, action)                                               \
    __attribute__((visibility("default"))) AnyCall follow_##name __asm__(#name);                   \
    int follow_##name(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h,      \
                      void *i, void *j, void *k, void *l, void *m, void *n)                        \
    {                                                                                              \
        static void *real;                                                                         \
        const int status =                                                                         \
            ((AnyCall *)runtime_function(&real, #name))(a, b, c, d, e, f, g, h, i, j, k, l, m, n); \
        void *stream = stream_is;                                                                  \
        stream = stream != NULL ? stream : (fallback);                                             \
        filter_lock();                                                                             \
        if (status == 0 && filter_is_wanted() && !calls_is_capturing(stream))                      \
            action;                                                                                \
        filter_unlock();                                                                           \
        return status;                                                                             \
    }
#define FOLLOW_ONE(name, action) FOLLOW_AS(name, NULL, NULL, action)
/* With its twin for a default stream of each thread's own. */
#define FOLLOW(name, suffix, stream_is, action)                                                    \
    FOLLOW_AS(name, NULL, stream_is, action)                                                       \
    FOLLOW_AS(name##suffix, PER_THREAD_STREAM, stream_is, action)

FOLLOW(cudaMemcpy, _ptds, NULL, see_waiting_copy(stream, a, b, (size_t)c, (int)(size_t)d))
FOLLOW(cudaMemcpyAsync, _ptsz, e, see_copy(stream, a, b, (size_t)c))
FOLLOW(cudaMemset, _ptds, NULL, see_copy(stream, a, NULL, (size_t)c))
FOLLOW(cudaMemsetAsync, _ptsz, d, see_copy(stream, a, NULL, (size_t)c))
FOLLOW(cudaMemcpy2D, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpy2DAsync, _ptsz, h, see_any_work(stream))
FOLLOW(cudaMemcpy3D, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpy3DAsync, _ptsz, b, see_any_work(stream))
FOLLOW(cudaMemcpy3DPeer, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpy3DPeerAsync, _ptsz, b, see_any_work(stream))
FOLLOW(cudaMemcpyToSymbol, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpyToSymbolAsync, _ptsz, f, see_any_work(stream))
FOLLOW(cudaMemcpyFromSymbol, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpyFromSymbolAsync, _ptsz, f, see_any_work(stream))
FOLLOW(cudaMemcpy2DToArray, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpy2DToArrayAsync, _ptsz, i, see_any_work(stream))
FOLLOW(cudaMemcpy2DFromArray, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemcpy2DFromArrayAsync, _ptsz, i, see_any_work(stream))
FOLLOW(cudaMemset2D, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemset2DAsync, _ptsz, f, see_any_work(stream))
FOLLOW(cudaMemset3D, _ptds, NULL, see_any_work(stream))
FOLLOW(cudaMemset3DAsync, _ptsz, &some_stream, see_any_work(stream))
FOLLOW(cudaMemcpyBatchAsync, _ptsz, &some_stream, see_any_work(stream))
FOLLOW(cudaMemcpy3DBatchAsync, _ptsz, &some_stream, see_any_work(stream))
FOLLOW_ONE(cudaMemcpyPeer, see_any_work(stream))
FOLLOW_AS(cudaMemcpyPeerAsync, NULL, f, see_any_work(stream))

FOLLOW(cudaEventRecord, _ptsz, b, streams_record(a, stream))
FOLLOW(cudaEventRecordWithFlags, _ptsz, b, streams_record(a, stream))
FOLLOW(cudaStreamWaitEvent, _ptsz, a, streams_wait(stream, b))
FOLLOW(cudaStreamSynchronize, _ptsz, a, streams_finish(stream))
FOLLOW(cudaStreamQuery, _ptsz, a, streams_finish(stream))
FOLLOW_ONE(cudaDeviceSynchronize, streams_finish_all())
FOLLOW_ONE(cudaEventSynchronize, streams_finish_event(a))
FOLLOW_ONE(cudaEventQuery, streams_finish_event(a))
FOLLOW_ONE(cudaEventDestroy, streams_retire(a))
FOLLOW_ONE(cudaStreamDestroy, streams_retire(a))

FOLLOW(cudaStreamBeginCapture, _ptsz, &some_stream, capture_count++)
FOLLOW(cudaStreamBeginCaptureToGraph, _ptsz, &some_stream, capture_count++)
FOLLOW(cudaStreamEndCapture, _ptsz, &some_stream, capture_count -= capture_count > 0)
