/* What is to be launched. */
#pragma once

#include "engine/sim/state.h"

/* A job with zeroed parameters. */
Job *job_new(Function *kernel, Index3 grid_size, Index3 block_size, size_t dynamic_size);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
/* Why the device cannot run a job of this shape, or NULL. */
const char *job_check(const Job *job);
