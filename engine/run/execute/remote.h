/* Runs processes somewhere else: over ssh, through a launcher such as srun, or both. A trip is one
 * connection or one queued job. It takes a whole scratch folder there and brings the processes'
 * results back, so the two machines need share no files, and nothing stays on the other one. */
#pragma once

#include "engine/run/build/folder.h"

bool remote_is_set(const Settings *settings);
/* For people: the host, or the launcher's first word. The caller frees it. */
char *remote_name(const Settings *settings);

/* Runs the Processes of `builds` side by side and then, if `runs` is not NULL, those in turn. Of
 * `runs` only those are run for which the element of `needs` is NULL or succeeded. Fails if the
 * trip does; a process that fails says so itself, as after process_run(). */
bool remote_run(const BuildFolder *build_folder, const GPtrArray *builds, const GPtrArray *runs,
                const GPtrArray *needs, Job *job, GError **error);
