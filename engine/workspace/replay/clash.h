/* Finds, in a trace, the two accesses that show a race best. */
#pragma once

#include "engine/model/finding.h"
#include "engine/model/trace.h"

/* What came of two unordered accesses, the least telling first. */
typedef enum {
    HARM_NONE,        /* the threads did not collide */
    HARM_SAME_VALUE,  /* the write changed nothing */
    HARM_LATE_READ,   /* a read came after the other thread's write */
    HARM_EARLY_READ,  /* a read came before it */
    HARM_OVERWRITE,   /* a write replaced the other's */
    HARM_LOST_UPDATE, /* and was computed from a value read before the other's */
} Harm;

typedef struct {
    Harm harm;
    unsigned first, second; /* indices of the events, in the order they ran */
    bool typical;           /* it is the harm that this kind of race is known for */
} Clash;

/* The most telling collision of the witness's two threads on the witness's element. */
Clash clash_find(const Trace *trace, const Finding *finding, const Hazard *witness);
bool clash_is_better(Clash clash, Clash other);

const TraceEvent *trace_event(const Trace *trace, unsigned index);
/* Which side of the witness that thread is: 0, 1, or -1 for neither. */
int witness_side(const Hazard *witness, ThreadId thread);
/* Whether the event reads or writes the witness's element. */
bool witness_touched(const Hazard *witness, const TraceEvent *event);
/* Whether one of the hazard's two accesses is on that line. */
bool hazard_is_at(const Hazard *hazard, Place place);
/* Whether two accesses of these kinds to one address need an order. */
bool access_kinds_conflict(AccessKind a, AccessKind b);
