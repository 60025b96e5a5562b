/* The limit on each kernel's launches. Those past it do not run, and what they would have written
 * is unknown. */
#pragma once

#include "engine/sim/children.h"
#include "engine/sim/state.h"

/* Runs the job as job_run() does, unless it is past the limit. */
Ending limit_run(Device *device, Job *job, Work *queued);
