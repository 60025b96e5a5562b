/* A scratch copy of the user's current folder, for the project's own commands to work in. */
#pragma once

#include "engine/model/sources.h"
#include "engine/run/bench.h"

/* Makes the copy, with `sources` in it, in the mirror under `root`. Returns its path. Its CUDA
 * files are newer than any build product. */
char *project_copy(const Bench *bench, const char *root, const Sources *sources, Job *job,
                   GError **error);
/* Makes the process run a command of the user's in the copy at `folder`. */
void project_add_command(const Bench *bench, Process *process, const char *folder,
                         const char *command);
