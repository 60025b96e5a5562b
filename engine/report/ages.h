/* Puts into words what a git change has done to a program's races. */
#pragma once

#include "engine/report/changes.h"
#include "engine/report/text.h"
#include "engine/verify/plan.h"
#include "engine/verify/since/since.h"

/* The lines that a change has added and removed. Immutable and reference-counted. */
typedef struct {
    Sources *earlier; /* each file's text in the base, under the name that it has now */
    GArray *rows;     /* DiffRow, from that to the examined version */
} Delta;

/* `tree` is the working tree's version, from which the examined one may have been edited. */
Delta *delta_new(const Since *since, const Sources *tree, GError **error);
Delta *delta_ref(const Delta *delta);
void delta_unref(Delta *delta);

Style explain_age_style(Age age);
/* "1 new, 2 old, 1 gone", or "no races". */
char *explain_ages(const unsigned counts[AGE_COUNT]);
/* "new: At main the run finds no race on `peak`." */
void explain_age(Text *text, const Standing *standing);
/* Those of the DiffRows from `before` to `after` that lie in the functions of a race, which was
 * found in `after`, or else in `before`. They come under the heading, which may be NULL. */
void explain_rows(Text *text, const char *heading, const GArray *rows, const Sources *before,
                  const Sources *after, const Finding *finding, bool is_of_after);
/* The report of `check --since`: the new races in full, and a line for each other. */
void explain_since(Text *text, const Plan *plan, const Since *since, const Delta *delta);
