/* A launch, with all that it launches in turn. */
#pragma once

#include "engine/sim/job.h"

/* Runs the job, which it frees, and all that it launches in turn, as a part of the host's work. */
Ending job_run(Device *device, Job *job, Work *queued);
