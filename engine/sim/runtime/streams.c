/* Streams and events. All work is done by the time that it is queued, so they only keep, as
 * horizons, what a GPU would have to finish first. An event's time is the host's: it measures the
 * simulator, not a GPU. */
#include "engine/sim/runtime/runtime.h"

enum {
    LEGACY_STREAM = 1, /* handles */
    PER_THREAD_STREAM = 2,
    STREAM_NON_BLOCKING = 1, /* flags */
    EVENT_DISABLE_TIMING = 2,
};

struct Stream {
    unsigned flags;
    int priority;
    unsigned number;
    Horizon *horizon; /* the last thing in it, and all before that */
    bool was_queried; /* since then */
};

typedef struct {
    unsigned flags;
    gint64 time; /* 0 until it is recorded */
    Horizon *horizon;
    bool was_queried; /* since then */
} Event;

struct Streams {
    GHashTable *streams; /* Stream: those that the program has made */
    GHashTable *events;  /* Event */
    Stream *legacy;
    Horizon *blocking; /* all that is in streams for which the legacy stream waits */
    Horizon *everything;
    unsigned stream_count;
    uint64_t work_count;
    Work *open; /* the latest, unless something could wait for it but not for the next in its stream
                 */
};

static _Thread_local Stream *own_stream;

static Stream *stream_new(Streams *streams, unsigned flags, int priority)
{
    const Stream stream = {flags, priority, streams->stream_count++, .horizon = horizon_new()};
    return g_memdup2(&stream, sizeof stream);
}

static void stream_free(void *stream)
{
    g_array_unref(((Stream *)stream)->horizon);
    g_free(stream);
}

static void event_free(void *event)
{
    g_array_unref(((Event *)event)->horizon);
    g_free(event);
}

Streams *streams_new(void)
{
    Streams *streams = g_new(Streams, 1);
    *streams = (Streams){g_hash_table_new_full(NULL, NULL, stream_free, NULL),
                         g_hash_table_new_full(NULL, NULL, event_free, NULL),
                         .blocking = horizon_new(), .everything = horizon_new()};
    streams->legacy = stream_new(streams, 0, 0);
    return streams;
}

static Stream *find_stream(const Runtime *runtime, Request request)
{
    Streams *streams = runtime->streams;
    const uintptr_t handle = (uintptr_t)request.stream;
    if (handle > PER_THREAD_STREAM)
        return g_hash_table_lookup(streams->streams, request.stream);
    if (handle == LEGACY_STREAM || (handle == 0 && !request.is_per_thread))
        return streams->legacy;
    if (!own_stream)
        own_stream = stream_new(streams, 0, 0);
    return own_stream;
}

static Event *find_event(const Runtime *runtime, const Event *event)
{
    return g_hash_table_lookup(runtime->streams->events, event);
}

/* Adds a step to the stream. The legacy stream and the blocking ones wait for each other. */
static void advance(const Runtime *runtime, Stream *stream)
{
    Streams *streams = runtime->streams;
    horizon_learn(stream->horizon, runtime->device->horizons.finished);
    if (!(stream->flags & STREAM_NON_BLOCKING)) {
        horizon_learn(stream->horizon,
                      stream == streams->legacy ? streams->blocking : streams->legacy->horizon);
        horizon_learn(streams->blocking, stream->horizon);
    }
    horizon_learn(streams->everything, stream->horizon);
}

Work *streams_enqueue(const Runtime *runtime, Request request)
{
    Streams *streams = runtime->streams;
    Stream *stream = find_stream(runtime, request);
    if (!stream)
        return NULL;
    if (!streams->open || streams->open->stream != stream->number) {
        g_clear_pointer(&streams->open, work_unref);
        streams->open = work_new(STANDING_QUEUED);
        streams->open->stream = stream->number;
        streams->open->number = ++streams->work_count;
    }
    stream->was_queried = false;
    horizon_include(stream->horizon, streams->open);
    advance(runtime, stream);
    runtime->device->horizons.awaited = stream->horizon;
    return streams->open;
}

/* Adds a step that is no work, and returns the stream's horizon; NULL if there is no such stream.
 */
static const Horizon *enqueue_marker(const Runtime *runtime, Request request)
{
    Stream *stream = find_stream(runtime, request);
    if (!stream)
        return NULL;
    g_clear_pointer(&runtime->streams->open, work_unref);
    advance(runtime, stream);
    return stream->horizon;
}

static Error finish(const Runtime *runtime, const Horizon *horizon)
{
    if (!horizon)
        return ERROR_INVALID_HANDLE;
    g_clear_pointer(&runtime->streams->open, work_unref);
    horizon_learn(runtime->device->horizons.finished, horizon);
    return SUCCESS;
}

Error streams_finish(const Runtime *runtime, Request request)
{
    return finish(runtime, enqueue_marker(runtime, request));
}

void streams_finish_all(const Runtime *runtime)
{
    finish(runtime, runtime->streams->everything);
}

API(cudaStreamCreateWithPriority, Stream **stream, unsigned flags, int priority)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *stream = stream_new(runtime->streams, flags, priority);
    g_hash_table_add(runtime->streams->streams, *stream);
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

static Error answer(const Runtime *runtime, bool handles_are_valid)
{
    return runtime_result(runtime, handles_are_valid ? SUCCESS : ERROR_INVALID_HANDLE);
}

API(cudaStreamDestroy, Stream *stream)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return answer(runtime, g_hash_table_remove(runtime->streams->streams, stream));
}

static Error synchronize(Request request)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_wait(runtime, streams_finish(runtime, request));
}

STREAM_API(cudaStreamSynchronize, (const Stream *stream), stream, synchronize(request));

/* The first query after new work finds it not ready, as on a GPU it may. So a program that polls
 * gets its order, and one that ignores the answer gets none. */
static bool seems_busy(const Runtime *runtime, const Horizon *horizon, bool *was_queried)
{
    const bool is_first = !*was_queried;
    *was_queried = true;
    return is_first && !horizon_covers(runtime->device->horizons.finished, horizon);
}

static Error query_stream(Request request)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Stream *stream = find_stream(runtime, request);
    const Streams *streams = runtime->streams;
    if (stream &&
        seems_busy(runtime, stream == streams->legacy ? streams->blocking : stream->horizon,
                   &stream->was_queried))
        return ERROR_NOT_READY;
    return synchronize(request);
}

STREAM_API(cudaStreamQuery, (const Stream *stream), stream, query_stream(request));

API(cudaDeviceSynchronize, void)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    streams_finish_all(runtime);
    return runtime_wait(runtime, SUCCESS);
}
API_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

static Error wait_for_event(Request request, const Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Stream *stream = find_stream(runtime, request);
    if (!stream || !find_event(runtime, event))
        return answer(runtime, false);
    horizon_learn(stream->horizon, event->horizon);
    return answer(runtime, enqueue_marker(runtime, request));
}

STREAM_API(cudaStreamWaitEvent, (const Stream *stream, const Event *event), stream,
           wait_for_event(request, event));

API(cudaStreamGetFlags, const Stream *handle, unsigned *flags)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Stream *stream = find_stream(runtime, (Request){.stream = handle});
    *flags = stream ? stream->flags : 0;
    return answer(runtime, stream);
}

API(cudaStreamGetPriority, const Stream *handle, int *priority)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Stream *stream = find_stream(runtime, (Request){.stream = handle});
    *priority = stream ? stream->priority : 0;
    return answer(runtime, stream);
}

API(cudaStreamIsCapturing, const Stream *handle, int *status)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *status = 0;
    return answer(runtime, find_stream(runtime, (Request){.stream = handle}));
}
API_ALIAS(cudaStreamGetDevice, cudaStreamIsCapturing);
API_ALIAS(cudaStreamGetDevice_ptsz, cudaStreamIsCapturing);

/* A function of the host is a step of its stream, for which the thread that queues it does not
 * wait. */
static Error reach_callback(Request request)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_wait(runtime, enqueue_marker(runtime, request) ? SUCCESS : ERROR_INVALID_HANDLE);
}

typedef void (*Callback)(const Stream *stream, Error status, void *data);

static Error call_back(Request request, Callback callback, void *data)
{
    callback(request.stream, reach_callback(request), data);
    return runtime_succeed();
}

STREAM_API(cudaStreamAddCallback, (const Stream *stream, Callback callback, void *data), stream,
           call_back(request, callback, data));

static Error call_host(Request request, void (*function)(void *), void *data)
{
    const Error error = reach_callback(request);
    if (!error)
        function(data);
    return error;
}

STREAM_API(cudaLaunchHostFunc, (const Stream *stream, void (*function)(void *), void *data), stream,
           call_host(request, function, data));

API(cudaEventCreateWithFlags, Event **event, unsigned flags)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    *event = g_memdup2(&(Event){flags, .horizon = horizon_new()}, sizeof(Event));
    g_hash_table_add(runtime->streams->events, *event);
    return runtime_result(runtime, SUCCESS);
}

API(cudaEventCreate, Event **event)
{
    return cudaEventCreateWithFlags(event, 0);
}

API(cudaEventDestroy, Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return answer(runtime, g_hash_table_remove(runtime->streams->events, event));
}

static Error record_event(Request request, Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    const Horizon *horizon = find_event(runtime, event) ? enqueue_marker(runtime, request) : NULL;
    if (horizon) {
        event->time = g_get_monotonic_time();
        event->was_queried = false;
        horizon_learn(g_array_set_size(event->horizon, 0), horizon);
    }
    return answer(runtime, horizon);
}

STREAM_API(cudaEventRecord, (Event * event, const Stream *stream), stream,
           record_event(request, event));
STREAM_API(cudaEventRecordWithFlags, (Event * event, const Stream *stream), stream,
           record_event(request, event));

API(cudaEventSynchronize, const Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_wait(runtime,
                        finish(runtime, find_event(runtime, event) ? event->horizon : NULL));
}

API(cudaEventQuery, Event *event)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (find_event(runtime, event) && seems_busy(runtime, event->horizon, &event->was_queried))
        return ERROR_NOT_READY;
    return cudaEventSynchronize(event);
}

static bool has_time(const Runtime *runtime, const Event *event)
{
    return find_event(runtime, event) && event->time && !(event->flags & EVENT_DISABLE_TIMING);
}

API(cudaEventElapsedTime, float *milliseconds, const Event *start, const Event *end)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!has_time(runtime, start) || !has_time(runtime, end))
        return answer(runtime, false);
    *milliseconds = (float)(end->time - start->time) / 1000;
    return answer(runtime, true);
}
API_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);
