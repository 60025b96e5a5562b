/* A recording, by the simulator, of what happened to one variable in one launch. */
#pragma once

#include "engine/model/hazard.h"

/* What to record. The variable is named as in Hazard: by `symbol`, else by `parameter`. */
typedef struct {
    unsigned launch;
    Space space;
    const char *symbol;
    int parameter;
    /* Recorded: the accesses and barriers of these two threads' blocks, and their own lines. */
    ThreadId follow[2];
    unsigned max_events;
    /* unsigned, or NULL: at which accesses to this byte the probes (engine/sim/debug/protocol.h)
     * are read. A followed thread's Nth, from 1, has the number 2 * N + its side. */
    const GArray *looks;
    guint64 offset;
} TraceRequest;

typedef enum {
    TRACE_LINE,    /* a followed thread moves to another source line */
    TRACE_ACCESS,  /* any thread of the recorded blocks touches the variable */
    TRACE_BARRIER, /* a block passes a block barrier; `by.thread` means nothing */
} TraceEventKind;

typedef struct {
    TraceEventKind kind;
    ThreadId by;
    Place place; /* the innermost frame outside the toolkit's headers */
    AccessKind access;
    guint64 offset; /* bytes from the start of the variable */
    unsigned size;
    guint64 value;    /* read, or left in memory by a write or an atomic */
    unsigned request; /* equal for the lanes of one warp that ran one instruction together */
} TraceEvent;

typedef struct {
    GArray *events; /* TraceEvent, in the order they ran */
    Index3 block_size;
    bool truncated;
    GVariant *looks; /* an array of RECORD_LOOK; or NULL */
} Trace;
