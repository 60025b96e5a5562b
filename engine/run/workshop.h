/* Builds and runs on this machine. It keeps recent builds, lets no more processes run at once than
 * there are cores, and gives timed runs the GPU to themselves. Thread-safe. */
#pragma once

#include "engine/run/execution.h"

typedef struct Workshop Workshop;

Workshop *workshop_new(const Settings *settings, const Machine *machine, GError **error);
void workshop_free(Workshop *workshop);

/* Whether the version builds for the simulator. */
bool workshop_builds(Workshop *workshop, const Version *version, Job *job, GError **error);
/* Stores a project's build log in `log`, if this call built it. */
Outcome *workshop_run(Workshop *workshop, const Version *version, Flavour flavour,
                      const RunRequest *request, char **log, Job *job, GError **error);
