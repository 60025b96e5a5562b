/* One run of a built program under one tool: the command, and the reading of what it left. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/run/build/build.h"
#include "engine/run/request.h"

typedef struct {
    RunRequest request;
    bool simulated; /* the program's kernels run on the simulator */
    Process *process;
    char *layer;
    unsigned polls, hazards; /* how often its records were looked at, and what they last held */
} Execution;

/* The build that a tool needs. Commands of the user's follow the device: `on_gpu` or not. */
Flavour execution_flavour(const Settings *settings, const RunRequest *request, bool on_gpu);

/* `build` is NULL for FLAVOUR_NONE. `ptx` replaces its device code, unless it is NULL. */
Execution *execution_new(const BuildFolder *build_folder, const Version *version,
                         const Build *build, const char *ptx, const RunRequest *request, Job *job,
                         GError **error);
/* Also removes its files. */
void execution_free(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_free)

/* Puts the start of what it printed in the job's log. */
void execution_log(const Execution *execution, Job *job);
/* After its process ran; also logs it. */
Outcome *execution_outcome(const Execution *execution, Job *job);
