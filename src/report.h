/* Reports for other programs, and for pull requests. Each is returned as UTF-8 text. */
#pragma once

#include <jansson.h>

#include "engine/workspace/snapshot.h"

/* What `check` learned of one program. */
typedef struct {
    const char **files; /* as the user named them; ends with NULL */
    Snapshot *snapshot; /* examined; NULL if that failed */
    GError *error;      /* why it failed */
} Checked;

Verdict checked_verdict(const Checked *checked);
/* Races if any program has some; else inconclusive if any is. `programs` holds Checked. */
Verdict checked_overall(const GArray *programs);
/* Why it has no verdict or may have more races; or NULL. */
const char *checked_obstacle(const Checked *checked);

char *report_json(const GArray *programs);
/* A plan that has been run adds its repairs, as a fix. */
char *report_sarif(const GArray *programs);
/* `diff` is that of the snapshot's plan. */
char *report_markdown(const Snapshot *snapshot, const char *diff);

/* A JSON string of any bytes, or null. */
json_t *report_string(const char *text);
/* The same, and frees `text`. */
json_t *report_take(char *text);
/* Frees `root`. */
char *report_dump(json_t *root);
