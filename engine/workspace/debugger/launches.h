/* Finds and captures the launches that the debugger has to run: those of kernels with breakpoints,
 * those that fault, and the one that the user interrupts. */
#pragma once

#include "engine/run/runner.h"

#define LAUNCHES_ANY "*"

typedef struct {
    unsigned number; /* as in Hazard */
    char *capture;   /* the file goes with it */
    const char *kernel;
    bool is_cut_short; /* the run was interrupted in it, or ran out of time */
} FoundLaunch;

typedef struct {
    GQueue ahead;    /* FoundLaunch: the rest of those that the latest run found */
    char *kernels;   /* that it looked for */
    unsigned first;  /* the number from which on they are all there */
    unsigned batch;  /* how many it was to capture */
    Outcome *ending; /* of that run, if it went to the program's end; or NULL */
} Launches;

void found_launch_free(FoundLaunch *launch);
void launches_clear(Launches *launches);
/* The first such launch from that number on. `kernels` has plain names with commas between them, or
 * is LAUNCHES_ANY. NULL with no error if there is none; `ending` is then set.
 *
 * If the job is cancelled within a launch, that one is found all the same, and the job is resumed.
 */
FoundLaunch *launches_next(Launches *launches, Runner *runner, const Sources *sources,
                           const char *kernels, unsigned first, Job *job, GError **error);
