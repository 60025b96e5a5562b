/* The before/after table for two versions of a program, as plain data: a front end only lays the
 * cells out. On a GPU it has kernel times with their spread; on the simulator, counts. */
#pragma once

#include "engine/verify/examine/examine.h"

typedef enum {
    CHANGE_NONE,
    CHANGE_BETTER,
    CHANGE_WORSE,
    CHANGE_NEUTRAL, /* the cells differ, and neither is known to be the better */
} Change;

/* The texts are single lines. They may quote the program's output, so they may hold any bytes. */
typedef struct {
    char *label;          /* "races", "kernel time" */
    char *before, *after; /* "2", "0.124 ms ± 0.002" */
    char *note;           /* "1.02x", "first at peaks[3]: -512, then -77"; or NULL */
    Change change;
    double amounts[2]; /* before and after, for a row that is worth a bar; else 0 */
} ComparisonRow;

/* Immutable and reference-counted. */
typedef struct Comparison {
    GArray *rows;       /* ComparisonRow, in the order to show them */
    bool is_timed;      /* the amounts of its rows are times, not counts */
    char *verdict;      /* one plain sentence on the whole */
    GPtrArray *remarks; /* char *: how it was measured, and what could not be */
} Comparison;

/* Runs what the two examinations have not already shown, and fills in the table. An examination
 * that came from a saved log is made again by running. With Settings.counters, adds ncu's rows. */
Comparison *comparison_run(Examiner *examiner, const Examination *before, const Examination *after,
                           Job *job, GError **error);
Comparison *comparison_ref(const Comparison *comparison);
void comparison_unref(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_unref)
