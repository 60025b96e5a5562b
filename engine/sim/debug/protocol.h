/* How to debug a captured launch.
 *
 * "unrace-replay --debug CAPTURE CODE" reads DebugRequests from its standard input. It answers each
 * with a 64-bit size and a serialised GVariant of debug_reply_type(), and first of all with one of
 * the type DEBUG_GREETING.
 *
 * The code is built with marks, "pmevent.mask N". A *site* stands before each statement. A *probe*
 * opens code that no thread ever reaches, and that passes the value of an expression to
 * DEBUG_VALUE_FUNCTION. To learn that value, a copy of a thread is sent there.
 *
 * Time counts ticks. The same moves, each repeated up to the time at which it stopped, lead to the
 * same state, whatever the breakpoints and the probes. So going back is starting again. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/sim/protocol.h"

#define DEBUG_OPTION "--debug"
/* template <class T> void unrace_value(const volatile void *address, size_t size, long count),
 * where a count of 0 means all that is there. */
#define DEBUG_VALUE_FUNCTION "unrace_value"

typedef enum {
    MARK_LINE, /* a site at which `next` stops */
    MARK_INNER,
    MARK_PROBE,
    MARK_KINDS /* a mark is its kind, plus this times its number, which starts from 1 */
} MarkKind;

enum {
    MAX_MARK = UINT16_MAX,
    MAX_VALUE_SIZE = 4096, /* the rest of a larger one is left out */
};

typedef enum {
    MOVE_ON,
    MOVE_TO_START,  /* start the thread's block, and bring it to its first statement */
    MOVE_TO_LINE,   /* the thread comes to a MARK_LINE with no more than `depth` frames */
    MOVE_TO_ACCESS, /* it has made an access to shared or global memory */
} MoveGoal;

/* Threads move in step, the earliest in the program first, and one block after another. */
typedef struct {
    ThreadId thread;
    bool is_alone; /* the others move only while it waits for them */
    MoveGoal goal;
    unsigned depth;
    uint64_t until; /* if not 0, the time at which it stops, and nothing else stops it */
} Move;

typedef struct {
    unsigned number;
    unsigned site;  /* of a breakpoint: its mark. A watchpoint has none */
    unsigned probe; /* its condition, or 0; what a watchpoint without a `size` evaluates */
    ThreadId thread;
    /* The memory that it watches: at an address, or in the block's shared variable of this key. */
    unsigned key;
    uint64_t address, size, count;
} Trigger;

typedef enum {
    DEBUG_MOVE,
    DEBUG_INTERRUPT, /* ends the move that is under way, if any is; it has no answer */
    DEBUG_ARM,
    DEBUG_DISARM, /* all triggers */
    /* From now on, moves with a time answer with the last stop before `move.until` that a trigger
     * would have made; or with MOVE_TO_LINE, that at which the thread left such a line. */
    DEBUG_LOOK_BACK,
    DEBUG_FRAMES,  /* of `move.thread`, with the values of the probes in frame `move.depth` */
    DEBUG_THREADS, /* of its block, each with the value of `trigger.probe` if that is not 0 */
} DebugVerb;

typedef struct {
    DebugVerb verb;
    Move move;
    Trigger trigger;
} DebugRequest;

typedef enum {
    STOP_NONE,
    STOP_GOAL,
    STOP_BREAKPOINT,
    STOP_CONDITION, /* that of a breakpoint has no value */
    STOP_WATCHPOINT,
    STOP_WATCHED_GONE,
    STOP_FAULT,
    STOP_DEADLOCK,
    STOP_INTERRUPT,
    STOP_THREAD_ENDED,
    STOP_BLOCK_ENDED, /* before MOVE_TO_START was asked for */
    STOP_LAUNCH_ENDED,
} StopReason;

typedef struct {
    StopReason reason;
    uint64_t time;
    ThreadId thread;
    unsigned number;   /* of the trigger */
    unsigned company;  /* other threads that did the same */
    bool others_moved; /* though it was to move alone */
    FaultKind fault;

    /* Of MOVE_TO_ACCESS; the variable is named as in Hazard. */
    AccessKind access;
    int parameter;
    unsigned size;
    uint64_t offset, value;
} Stop;

typedef enum {
    VALUE_ABSENT, /* the thread is not in the probe's function */
    VALUE_KNOWN,  /* but for its unknown bytes */
    VALUE_BAD_ACCESS,
    VALUE_HAS_EFFECTS,
    VALUE_ENDLESS,
} ValueState;

typedef enum {
    THREAD_READY,
    THREAD_AT_BARRIER,
    THREAD_AT_COLLECTIVE, /* it waits for others of its warp */
    THREAD_ENDED,
} ThreadState;

/* What is wrong, if anything; the grid's and the block's size */
#define DEBUG_GREETING "(ay" RECORD_THREAD ")"
/* A place, and the mark of the site that the thread stands at or 0 */
#define DEBUG_FRAME "(" RECORD_PLACE "u)"

static inline const char *debug_reply_type(DebugVerb verb)
{
    switch (verb) {
    case DEBUG_MOVE:
        /* Stop, the fault's message or the variable's name, the place of a write, what was
         * printed, a watchpoint's old and new value */
        return "(ayay" RECORD_PLACE "ay" RECORD_VALUE RECORD_VALUE ")";
    case DEBUG_FRAMES:
        return "(ua" DEBUG_FRAME "a" RECORD_VALUE ")"; /* ThreadState, innermost frame first */
    case DEBUG_THREADS:
        /* ThreadState, the innermost frame or that of the probe; none unless the block runs */
        return "a(u" DEBUG_FRAME RECORD_VALUE ")";
    default:
        return "()";
    }
}
