/* Reports for other programs, and for pull requests. Each is returned as UTF-8 text. */
#pragma once

#include <jansson.h>

#include "engine/report/ages.h"
#include "engine/verify/compare/comparison.h"
#include "engine/verify/plan.h"

/* What `check` learned of one program. */
typedef struct {
    const char **files; /* as the user named them; ends with NULL */
    Plan *plan;         /* NULL if it could not be examined */
    const char *device; /* interned, for people */
    GError *error;      /* why there is no plan */
    Since *since;       /* with --since, if there is a plan; else NULL */
    Delta *delta;       /* likewise */
} Checked;

Verdict checked_verdict(const Checked *checked);
/* Races if any program has some; else inconclusive if any is. `programs` holds Checked. */
Verdict checked_overall(const GArray *programs);
/* Why it has no verdict or may have more races; or NULL. */
const char *checked_obstacle(const Checked *checked);

/* The verdict that decides the exit status: with --since, that on what is new. */
Verdict checked_outcome(const Checked *checked);
Verdict checked_overall_outcome(const GArray *programs);

/* `change` is that of --since, or NULL. */
char *report_json(const GArray *programs, const GitChange *change);
/* A plan that has been run adds its repairs, as a fix. */
char *report_sarif(const GArray *programs);

/* One race in a Markdown report. */
typedef struct {
    const Sources *sources;
    const Finding *finding;
    const Resolution *resolution; /* NULL if the program no longer has the race */
    const Choice *choice;         /* or NULL */
    const Standing *standing;     /* NULL outside a review */
    const char *outcome;          /* a few words: "skipped" */
    const char *note;             /* the reviewer's, or NULL */
    bool is_from_edit;
} Entry;

/* `summary` holds paragraphs, and `entries` holds Entry. `comparison` may be NULL. */
char *report_markdown(const char *title, const GPtrArray *summary, const GArray *entries,
                      const Comparison *comparison, const char *diff);

/* A JSON string of any bytes, or null. */
json_t *report_string(const char *text);
/* The same, and frees `text`. */
json_t *report_take(char *text);
/* Frees `root`. */
char *report_dump(json_t *root);
