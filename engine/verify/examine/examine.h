/* Finds the races of one version of the program: parses it while it builds, runs the detectors,
 * and ties their hazards to the source. */
#pragma once

#include "engine/model/patch.h"
#include "engine/run/runner.h"
#include "engine/verify/examine/examination.h"

/* What one session keeps between examinations: the runner and the parser, each made when first
 * needed. Several threads may use it. */
typedef struct Examiner Examiner;

Examiner *examiner_new(const Settings *settings);
void examiner_free(Examiner *examiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Examiner, examiner_free)

/* Hears of the races that examine() has found while a long run goes on, whenever there are more. It
 * is called on any thread, one call at a time. */
typedef void ExaminerListener(const Examination *glimpse, Job *job, void *data);
void examiner_listen(Examiner *examiner, ExaminerListener *listener, void *data);

const Settings *examiner_settings(const Examiner *examiner);
Runner *examiner_runner(Examiner *examiner, Job *job, GError **error);
/* For a program with no main(): a launch line for its first kernel, to be edited. Else NULL. */
char *examiner_suggest_launch(Examiner *examiner, const Sources *sources);
/* Parses a version, and runs nothing; a project is built for its flags. `files` gets the sources
 * with the user's headers. */
struct Program *examiner_read(Examiner *examiner, const Sources *sources, Sources **files, Job *job,
                              GError **error);

/* The first look at the user's program: from the settings' saved log if there is one, and then
 * nothing is run; else as examine_version() at DEPTH_CHECK. */
Examination *examine(Examiner *examiner, const Sources *sources, Job *job, GError **error);
Examination *examine_version(Examiner *examiner, const Sources *sources, Depth depth, Job *job,
                             GError **error);
/* At DEPTH_VERIFY. The faults that `baseline` had too do not count, and are kept in `inherited`. */
Examination *examine_repaired(Examiner *examiner, const Examination *baseline,
                              const Sources *sources, Job *job, GError **error);
/* Of another version, only the blocks of the launch in which the hazard showed, on a capture of it.
 * NULL if they show nothing wrong, cannot be run so, or the whole program is as quick. */
Examination *examine_replayed(Examiner *examiner, const Examination *version, const Hazard *hazard,
                              const Sources *sources, Job *job);
/* The same races in a version whose patch only adds lines. Parses, and runs nothing. */
Examination *examine_amended(Examiner *examiner, const Examination *before, const Patch *patch,
                             GError **error);
