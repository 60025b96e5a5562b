/* Judges a student's file against an assignment, for `unrace grade` and for the labs. */
#pragma once

#include "engine/verify/examine/examine.h"

typedef enum {
    MARK_PASS,
    MARK_UNREADABLE,
    MARK_DOES_NOT_BUILD,
    MARK_DOES_NOT_FIT, /* it lacks a kernel, or runs other inputs */
    MARK_RACE,
    MARK_FAULT,
    MARK_WRONG,
    MARK_SERIAL,
    MARK_UNGRADED, /* through no fault of its own, as far as is known */
} Mark;

typedef struct {
    Mark mark;
    char *reason;             /* one line */
    char *details;            /* the compiler's words; or NULL */
    Examination *examination; /* of the version that the reason speaks of; or NULL */
} Grade;

Grade *grade_new(Mark mark, const Examination *examination, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void grade_free(Grade *grade);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grade, grade_free)

/* Immutable, so several threads may grade against it. */
typedef struct Assignment Assignment;

typedef enum {
    MODEL_SOLUTION,
    /* The racy program that was handed out. Its main() and its parallelism count, and its results
     * do not. */
    MODEL_STARTER,
} Model;

/* Runs the model, and fails if that is no fit one. `settings` must outlive it. */
Assignment *assignment_new(const Settings *settings, const char *path, Model model, Job *job,
                           GError **error);
void assignment_free(Assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assignment, assignment_free)
/* What its author should know of it; or NULL. */
const char *assignment_caveat(const Assignment *assignment);

/* Whatever goes wrong is the grade's reason, so the caller must see whether the job was cancelled.
 */
Grade *grade_file(const Assignment *assignment, const char *path, Job *job);
/* The grade, if a program's own examination already shows that it fails; else NULL. The assignment
 * may be NULL. */
Grade *grade_examination(const Assignment *assignment, const Examination *examination);
