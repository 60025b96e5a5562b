/* A recording as a debugger would show it: a short list of moments, at each of which the two
 * threads stand somewhere in the source and hold some view of the shared value. */
#pragma once

#include "engine/workspace/replay/recording.h"

typedef enum {
    MOMENT_NONE,    /* the only one of a take in which nothing happens to the element */
    MOMENT_ACCESS,  /* the actor reads or writes the element */
    MOMENT_OTHERS,  /* other threads write it, `count` times */
    MOMENT_BARRIER, /* the actors' block passes a barrier */
} MomentKind;

typedef struct {
    bool known;
    guint64 bits;
} Sample;

typedef struct {
    Place place;       /* `file` is NULL until the thread has started */
    Sample seen;       /* what it last read or wrote */
    unsigned accesses; /* to the element, so far */
} Cursor;

typedef struct {
    MomentKind kind;
    unsigned take;   /* 0 before the repair, 1 after */
    unsigned actors; /* a bit for each followed thread */
    AccessKind access;
    unsigned count;
    Place place;    /* where it happened */
    bool after_gap; /* moments before it were left out */
    bool ends_take; /* in the first take, this is the harm */
    Cursor threads[2];
    Sample value; /* in memory, afterwards */
} Moment;

/* The Moments of each take. The first take has at least two. */
GArray *replay_moments(const Recording *recording);
const Moment *replay_moment(const Recording *recording, unsigned index);
/* The index of the last moment of the take that holds moment `index`. */
unsigned replay_take_end(const Recording *recording, unsigned index);
