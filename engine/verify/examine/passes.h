/* The simulator's first pass over a program is on a small budget, so that a large one shows its
 * races soon. Further passes settle what that leaves. Private to the examination's files. */
#pragma once

#include "engine/run/runner.h"
#include "engine/source/program.h"
#include "engine/verify/examine/examination.h"

typedef struct {
    Runner *runner;
    const Sources *sources;
    const Examination *baseline; /* of a repaired version; else NULL */
    bool needs_values;           /* its results are to be judged */
    GArray *requests;            /* RunRequest */
    GPtrArray *outcomes;         /* Outcome, once they have run */
    Job *job;
    const RunListener *listener; /* of the first order's runs; or NULL */
    bool is_filtered;            /* the filter has settled every launch */
} Passes;

/* Gives the simulator's requests the first pass's budget. */
void passes_prepare(const Passes *passes);
/* Settles the outcomes of the first pass, which better ones may replace, with their requests. */
bool passes_finish(const Passes *passes, const Program *program, GError **error);
