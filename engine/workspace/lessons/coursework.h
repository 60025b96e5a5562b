/* A student's work on a lesson: the copies of its files in the current folder, the progress that is
 * kept beside them, and the judgement of what the student has written. */
#pragma once

#include "engine/verify/grade/grade.h"
#include "engine/workspace/lessons/lesson.h"

typedef struct {
    unsigned step; /* from 0 */
    bool met;      /* the step's goal has been */
    bool is_early; /* by a right repair, made at an earlier step */
    unsigned skipped;
} Progress;

/* False if the current folder holds none for the lesson. */
bool progress_load(const Lesson *lesson, Progress *progress);

typedef struct Coursework Coursework;

/* Copies the lesson's files. With `resumes` it keeps progress, and takes up the earlier copies if
 * there are any. The lesson and the strings of `settings` must outlive it. */
Coursework *coursework_open(const Lesson *lesson, const Settings *settings, bool resumes,
                            Progress *progress, GError **error);
void coursework_free(Coursework *coursework);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coursework, coursework_free)

/* The name of the program's copy. */
const char *coursework_file(const Coursework *coursework);
/* The caller's, with the lesson's flags and arguments. */
const Settings *coursework_settings(const Coursework *coursework);
/* The commands that bring back what the student had decided; the list may be empty. */
char **coursework_decisions(const Coursework *coursework);

/* `decisions` are commands, each with a newline. */
bool coursework_save(Coursework *coursework, Progress progress, const char *decisions,
                     GError **error);
/* Makes the copies as the lesson has them. Each that differed is first saved under another name,
 * which is added to `kept`. */
bool coursework_restore(const Coursework *coursework, GPtrArray *kept, GError **error);
/* Whether the copies have changed since it was last asked. Only one thread may ask. */
bool coursework_has_changed(Coursework *coursework);

/* Judges the copies, which were just examined, as `unrace grade` would, and as they stand. NULL if
 * they are untouched or the job was cancelled. It lasts until the next call. */
const Grade *coursework_judge(Coursework *coursework, const Examination *examination, Job *job);
