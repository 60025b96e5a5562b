/* A copy of the user's current folder, for a machine that does not share it. */
#pragma once

#include "engine/run/job.h"

/* Makes the folder `copy`, and those above it. Files keep their times. */
bool project_copy(const char *folder, const char *copy, Job *job, GError **error);
