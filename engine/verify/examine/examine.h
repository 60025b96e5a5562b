/* Finds the races of one version of the program: parses it while it builds, runs the detectors,
 * and ties their hazards to the source. */
#pragma once

#include "engine/model/finding.h"
#include "engine/model/patch.h"
#include "engine/run/runner.h"

typedef enum {
    VERDICT_CLEAN,
    VERDICT_RACES,
    VERDICT_INCONCLUSIVE,
} Verdict;

typedef enum {
    DEPTH_CHECK,  /* enough to find the races */
    DEPTH_VERIFY, /* also synccheck, more thread orders, and the buffers of two opposite ones */
} Depth;

/* What one session keeps between examinations: the runner and the parser, each made when first
 * needed. Several threads may use it. */
typedef struct Examiner Examiner;

/* A fault that a comment accepts. */
typedef struct {
    const Fault *fault;
    char *reason;
} AllowedFault;

/* Immutable and reference-counted. */
typedef struct {
    Sources *sources;        /* as given, with the user's headers added */
    struct Program *program; /* engine/source/program.h */
    GPtrArray *outcomes;     /* Outcome: one for each run, or the saved log's */
    GArray *requests;        /* RunRequest: what made each outcome; empty for a saved log */
    GPtrArray *inherited;    /* Fault: what examine_repaired() took out of the outcomes */
    GPtrArray *races;        /* Race (engine/diagnose/race.h) */
    GPtrArray *findings;     /* the races' Findings, in order of their numbers */
    GPtrArray *faults;       /* the outcomes' Faults, each once, but for the next */
    GArray *allowed;         /* AllowedFault */
    Verdict verdict;
    char *obstacle;     /* why there is no verdict, or there may be more races; or NULL */
    char *coverage;     /* a sentence on what the verdict covers */
    char **narrowed_by; /* the options by which the user asked for less, such as "--kernel" */
    char *failure;      /* what went wrong, races aside: a fault or the exit status; or NULL */
    int exit_status;    /* the first that was not 0 */
} Examination;

Examiner *examiner_new(const Settings *settings);
void examiner_free(Examiner *examiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Examiner, examiner_free)

const Settings *examiner_settings(const Examiner *examiner);
Runner *examiner_runner(Examiner *examiner, Job *job, GError **error);
/* For a program with no main(): a launch line for its first kernel, to be edited. Else NULL. */
char *examiner_suggest_launch(Examiner *examiner, const Sources *sources);

/* The first look at the user's program: from the settings' saved log if there is one, and then
 * nothing is run; else as examine_version() at DEPTH_CHECK. */
Examination *examine(Examiner *examiner, const Sources *sources, Job *job, GError **error);
Examination *examine_version(Examiner *examiner, const Sources *sources, Depth depth, Job *job,
                             GError **error);
/* At DEPTH_VERIFY. The faults that `baseline` had too do not count, and are kept in `inherited`. */
Examination *examine_repaired(Examiner *examiner, const Examination *baseline,
                              const Sources *sources, Job *job, GError **error);
/* The same races in a version whose patch only adds lines. Parses, and runs nothing. */
Examination *examine_amended(Examiner *examiner, const Examination *before, const Patch *patch,
                             GError **error);

/* Its run on the simulator in that order, if it has one that was watched to its end; or NULL. */
const Outcome *examination_simulation(const Examination *examination, ThreadOrder order);
/* Of the findings, those that count. */
unsigned examination_race_count(const Examination *examination);

Examination *examination_ref(const Examination *examination);
void examination_unref(Examination *examination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Examination, examination_unref)
