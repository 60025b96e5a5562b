/* Streams and events. All work is done by the time that it is queued, so there is nothing to wait
 * for. An event's time is the host's: it measures the simulator, not a GPU. */
#include "engine/sim/runtime/runtime.h"

enum {
    LAST_DEFAULT_STREAM = 2, /* the null, the legacy and the per-thread stream */
    EVENT_DISABLE_TIMING = 2,
};

typedef struct {
    unsigned flags;
    int priority;
} Stream;

typedef struct {
    unsigned flags;
    gint64 time; /* 0 until it is recorded */
} Event;

static Error check_stream(const Runtime *runtime, const Stream *stream)
{
    const bool is_valid =
        (uintptr_t)stream <= LAST_DEFAULT_STREAM || g_hash_table_contains(runtime->streams, stream);
    return is_valid ? SUCCESS : ERROR_INVALID_HANDLE;
}

static Error check_event(const Runtime *runtime, const Event *event)
{
    return g_hash_table_contains(runtime->events, event) ? SUCCESS : ERROR_INVALID_HANDLE;
}

API(cudaStreamCreateWithPriority, Stream **stream, unsigned flags, int priority)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *stream = g_memdup2(&(Stream){flags, priority}, sizeof(Stream));
    g_hash_table_add(runtime->streams, *stream);
    return runtime_result(runtime, SUCCESS);
}

API(cudaStreamCreateWithFlags, Stream **stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

API(cudaStreamCreate, Stream **stream)
{
    return cudaStreamCreateWithFlags(stream, 0);
}

API(cudaStreamDestroy, Stream *stream)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_result(
        runtime, g_hash_table_remove(runtime->streams, stream) ? SUCCESS : ERROR_INVALID_HANDLE);
}

API(cudaStreamSynchronize, const Stream *stream)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_wait(runtime, check_stream(runtime, stream));
}
API_ALIAS(cudaStreamQuery, cudaStreamSynchronize);
API_ALIAS(cudaStreamQuery_ptsz, cudaStreamSynchronize);

API(cudaDeviceSynchronize, void)
{
    return cudaStreamSynchronize(NULL);
}
API_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

API(cudaStreamWaitEvent, const Stream *stream, const Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_result(runtime, MAX(check_stream(runtime, stream), check_event(runtime, event)));
}

API(cudaStreamGetFlags, const Stream *stream, unsigned *flags)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *flags = g_hash_table_contains(runtime->streams, stream) ? stream->flags : 0;
    return runtime_result(runtime, check_stream(runtime, stream));
}

API(cudaStreamGetPriority, const Stream *stream, int *priority)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *priority = g_hash_table_contains(runtime->streams, stream) ? stream->priority : 0;
    return runtime_result(runtime, check_stream(runtime, stream));
}

API(cudaStreamIsCapturing, const Stream *stream, int *status)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *status = 0;
    return runtime_result(runtime, check_stream(runtime, stream));
}
API_ALIAS(cudaStreamGetDevice, cudaStreamIsCapturing);

API(cudaStreamAddCallback, Stream *stream, void (*callback)(Stream *, Error, void *), void *data)
{
    callback(stream, cudaStreamSynchronize(stream), data);
    return runtime_succeed();
}

API(cudaLaunchHostFunc, const Stream *stream, void (*function)(void *), void *data)
{
    const Error error = cudaStreamSynchronize(stream);
    if (!error)
        function(data);
    return error;
}

API(cudaEventCreateWithFlags, Event **event, unsigned flags)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *event = g_memdup2(&(Event){flags, 0}, sizeof(Event));
    g_hash_table_add(runtime->events, *event);
    return runtime_result(runtime, SUCCESS);
}

API(cudaEventCreate, Event **event)
{
    return cudaEventCreateWithFlags(event, 0);
}

API(cudaEventDestroy, Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_result(
        runtime, g_hash_table_remove(runtime->events, event) ? SUCCESS : ERROR_INVALID_HANDLE);
}

API(cudaEventRecord, Event *event, const Stream *stream)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Error error = MAX(check_stream(runtime, stream), check_event(runtime, event));
    if (!error)
        event->time = g_get_monotonic_time();
    return runtime_result(runtime, error);
}
API_ALIAS(cudaEventRecordWithFlags, cudaEventRecord);
API_ALIAS(cudaEventRecordWithFlags_ptsz, cudaEventRecord);

API(cudaEventSynchronize, const Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_wait(runtime, check_event(runtime, event));
}
API_ALIAS(cudaEventQuery, cudaEventSynchronize);

static bool has_time(const Runtime *runtime, const Event *event)
{
    return !check_event(runtime, event) && event->time && !(event->flags & EVENT_DISABLE_TIMING);
}

API(cudaEventElapsedTime, float *milliseconds, const Event *start, const Event *end)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!has_time(runtime, start) || !has_time(runtime, end))
        return runtime_result(runtime, ERROR_INVALID_HANDLE);
    *milliseconds = (float)(end->time - start->time) / 1000;
    return runtime_result(runtime, SUCCESS);
}
API_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);
