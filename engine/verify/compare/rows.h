/* What comparison.c measures, and the two files that turn it into rows. */
#pragma once

#include "engine/verify/compare/comparison.h"

/* One of the two versions. */
typedef struct {
    Examination *examination;
    GPtrArray *runs;   /* Outcome: the probe's after its warm-up, or one for each thread order */
    Outcome *counters; /* ncu's; or NULL */
} Side;

/* Takes the three texts; `note` may be NULL. */
ComparisonRow *comparison_add_row(Comparison *comparison, const char *label, char *before,
                                  char *after, char *note, Change change);
void comparison_remark(Comparison *comparison, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Less is better. */
Change comparison_change(double before, double after);

/* Races, asserts, exit status, output, buffers; and the verdict. */
void comparison_add_results(Comparison *comparison, const Side sides[2], const Settings *settings);
/* Times and resources on a GPU, or else the simulator's counts. */
void comparison_add_costs(Comparison *comparison, const Side sides[2], bool on_gpu);
