/* A version is clean only if it is for every architecture that the user builds. */
#pragma once

#include "engine/run/runner.h"
#include "engine/verify/examine/examination.h"

/* Examines a version for one architecture. That is NULL for a project which has yet to show its
 * own. `is_first` says that it is the one that a GPU, if there is one, runs. */
typedef Examination *ExamineOne(void *data, const Examination *baseline, const Sources *sources,
                                Depth depth, const char *architecture, bool is_first, Job *job,
                                GError **error);

/* The examination of the first architecture that is not clean, or else of the first. Its coverage
 * names those that were checked. `baseline` is as for examine_repaired(), or NULL. */
Examination *architectures_examine(ExamineOne *examine_one, void *data, Runner *runner,
                                   const Examination *baseline, const Sources *sources, Depth depth,
                                   Job *job, GError **error);
