/* Watched launches run one at a time, so what could have overlapped is worked out here, with a
 * vector clock for each stream. Footprints are hulls, so an overlap is a gap and no finding. An
 * order that was made in a way that the filter does not see only adds such gaps. The host counts as
 * one thread. */
#include <stdlib.h>

#include "engine/probe/filter/filter.h"

enum {
    MOST_STREAMS = 64,
    KEPT_WORK = 64,
    STREAM_NON_BLOCKING = 1,
};

typedef struct {
    uint64_t ticks[MOST_STREAMS];
} StreamClock;

typedef struct {
    Kernel *checked;
    bool is_known;
    Footprint footprint;
} StreamWork;

typedef struct {
    const void *handle; /* NULL once it is destroyed */
    bool is_blocking;
    StreamClock clock;
    StreamWork work[KEPT_WORK]; /* by tick */
} StreamState;

typedef struct {
    const void *handle;
    StreamClock clock;
} StreamEvent;

static StreamState streams[MOST_STREAMS] = {{.handle = LEGACY_STREAM}};
static StreamClock host_clock;
static StreamEvent *events;
static size_t event_count;

int cudaStreamGetFlags(void *stream, unsigned *flags);

static void join_clocks(StreamClock *clock, const StreamClock *other)
{
    for (size_t index = 0; index < MOST_STREAMS; index++)
        if (other->ticks[index] > clock->ticks[index])
            clock->ticks[index] = other->ticks[index];
}

static StreamState *known_stream(const void *handle)
{
    for (StreamState *stream = streams; stream < streams + MOST_STREAMS; stream++)
        if (stream->handle == handle)
            return stream;
    return NULL;
}

/* A place is free once the host has waited for all that was in it. */
static StreamState *add_stream(const void *handle, bool is_blocking)
{
    for (size_t index = 1; index < MOST_STREAMS; index++) {
        StreamState *stream = &streams[index];
        const uint64_t tick = stream->clock.ticks[index];
        if (stream->handle != NULL || tick > host_clock.ticks[index])
            continue;
        stream->handle = handle;
        stream->is_blocking = is_blocking;
        stream->clock = (StreamClock){0};
        stream->clock.ticks[index] = tick;
        return stream;
    }
    filter_gap(GAP_STREAMS, NULL, NULL);
    return streams;
}

/* With all that the stream's next work would wait for. */
static StreamState *enter_stream(void *handle)
{
    static _Thread_local char own_stream;
    const void *key = handle == NULL                ? LEGACY_STREAM
                      : handle == PER_THREAD_STREAM ? &own_stream
                                                    : handle;
    StreamState *stream = known_stream(key);
    unsigned flags = 0;
    if (stream == NULL && key == handle)
        RUNTIME(cudaStreamGetFlags)(handle, &flags);
    stream = stream != NULL ? stream : add_stream(key, !(flags & STREAM_NON_BLOCKING));
    join_clocks(&stream->clock, &host_clock);
    if (stream->is_blocking)
        join_clocks(&stream->clock, &streams[0].clock);
    for (size_t index = 1; stream == streams && index < MOST_STREAMS; index++)
        if (streams[index].is_blocking)
            join_clocks(&stream->clock, &streams[index].clock);
    return stream;
}

static bool may_collide(const StreamWork *first, const StreamWork *second)
{
    if (!first->is_known || !second->is_known)
        return first->checked != NULL || second->checked != NULL;
    const Footprint *a = &first->footprint, *b = &second->footprint;
    for (const FilterRange *one = a->ranges; one < a->ranges + a->count; one++)
        for (const FilterRange *other = b->ranges; other < b->ranges + b->count; other++)
            if ((one->is_written || other->is_written) && one->start < other->end &&
                other->start < one->end)
                return true;
    return false;
}

static void compare_with_others(const StreamState *stream, const StreamWork *work)
{
    for (size_t index = 0; index < MOST_STREAMS; index++) {
        const uint64_t seen = stream->clock.ticks[index], last = streams[index].clock.ticks[index];
        if (last > seen + KEPT_WORK)
            filter_gap(GAP_STREAMS, work->checked, NULL);
        for (uint64_t tick = seen + 1; tick <= last && last <= seen + KEPT_WORK; tick++) {
            const StreamWork *other = &streams[index].work[tick % KEPT_WORK];
            if (may_collide(work, other))
                filter_gap(GAP_STREAMS, work->checked != NULL ? work->checked : other->checked,
                           NULL);
        }
    }
}

void streams_issue(void *handle, Kernel *checked, const Footprint *footprint)
{
    StreamState *stream = enter_stream(handle);
    const StreamWork work = {checked, footprint != NULL,
                             footprint_copy(footprint != NULL ? *footprint : (Footprint){0})};
    compare_with_others(stream, &work);
    StreamWork *place = &stream->work[++stream->clock.ticks[stream - streams] % KEPT_WORK];
    free(place->footprint.ranges);
    *place = work;
}

static StreamClock *event_clock(const void *handle)
{
    for (size_t index = event_count; index-- > 0;)
        if (events[index].handle == handle)
            return &events[index].clock;
    *APPEND(events, event_count) = (StreamEvent){.handle = handle};
    return &events[event_count - 1].clock;
}

void streams_record(const void *event, void *stream)
{
    *event_clock(event) = enter_stream(stream)->clock;
}

void streams_wait(void *stream, const void *event)
{
    join_clocks(&enter_stream(stream)->clock, event_clock(event));
}

void streams_invent(void *stream)
{
    if (known_stream(stream) == NULL)
        add_stream(stream, false);
}

/* Streams and events have handles that differ, and a later one may get the same again. */
void streams_retire(const void *handle)
{
    StreamState *stream = handle != NULL ? known_stream(handle) : NULL;
    if (stream != NULL && stream != streams)
        stream->handle = NULL;
    for (size_t index = event_count; index-- > 0;)
        if (events[index].handle == handle)
            events[index] = events[--event_count];
}

void streams_finish(void *stream)
{
    join_clocks(&host_clock, &enter_stream(stream)->clock);
}

void streams_finish_event(const void *event)
{
    join_clocks(&host_clock, event_clock(event));
}

void streams_finish_all(void)
{
    for (size_t index = 0; index < MOST_STREAMS; index++)
        join_clocks(&host_clock, &streams[index].clock);
}
