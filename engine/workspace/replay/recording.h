/* A race as the simulator saw it happen, and the same threads in the repaired kernel: what `step`
 * and `map` are made from. */
#pragma once

#include "engine/verify/plan.h"
#include "engine/workspace/replay/clash.h"

/* The events of a trace from `begin` up to, but not including, `end`. */
typedef struct {
    unsigned begin, end;
} Stretch;

/* One version's run. */
typedef struct {
    Sources *sources;
    Outcome *outcome;
    /* For each followed thread's block, the stretch between the two barriers of the original code
     * that hold the race. */
    Stretch stretches[2];
    char *capture;      /* of the launch; a file, until the recording is made */
    GHashTable *locals; /* the number of a look (TraceRequest) -> text; or NULL */
} Take;

/* Immutable and reference-counted. */
typedef struct Recording {
    Plan *plan;
    const Finding *finding;
    Hazard *witness; /* the simulator's: its two threads are the followed ones */
    Clash clash;     /* in the first take */
    char *element;   /* the one they clash on: "tile[3][4]" */
    unsigned size;   /* of their accesses, in bytes */
    unsigned stride; /* of the variable's elements, which may be larger; 0 if it has none */
    Take takes[2];   /* before the repair, and after */
    unsigned take_count;
    GArray *moments; /* Moment (replay.h): those of the first take, then those of the second */
} Recording;

Recording *recording_ref(const Recording *recording);
void recording_unref(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_unref)

/* Whether it is of that race, from the same examination. */
bool recording_is_of(const Recording *recording, const Plan *plan, const Resolution *race);
/* And of the same repair. */
bool recording_is_current(const Recording *recording, const Plan *plan, const Resolution *race);

/* Frees all but its sources, and removes its capture. */
void take_clear(Take *take);
/* Whether the event is in the stretch of its block. */
bool take_covers(const Take *take, const Hazard *witness, unsigned index);
/* The Hazards that the take's run found on the witness's variable; the array borrows them. */
GPtrArray *take_hazards(const Take *take, const Hazard *witness);
