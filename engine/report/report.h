/* Reports for other programs, and for pull requests. Each is returned as UTF-8 text. */
#pragma once

#include <jansson.h>

#include "engine/verify/compare/comparison.h"
#include "engine/verify/plan.h"

/* What `check` learned of one program. */
typedef struct {
    const char **files; /* as the user named them; ends with NULL */
    Plan *plan;         /* NULL if it could not be examined */
    const char *device; /* interned, for people */
    GError *error;      /* why there is no plan */
} Checked;

Verdict checked_verdict(const Checked *checked);
/* Races if any program has some; else inconclusive if any is. `programs` holds Checked. */
Verdict checked_overall(const GArray *programs);
/* Why it has no verdict or may have more races; or NULL. */
const char *checked_obstacle(const Checked *checked);

char *report_json(const GArray *programs);
/* A plan that has been run adds its repairs, as a fix. */
char *report_sarif(const GArray *programs);
/* `diff` and `comparison`, which may be NULL, are those of the plan. */
char *report_markdown(const Plan *plan, const Choices *choices, const Comparison *comparison,
                      const char *diff);

/* A JSON string of any bytes, or null. */
json_t *report_string(const char *text);
/* The same, and frees `text`. */
json_t *report_take(char *text);
/* Frees `root`. */
char *report_dump(json_t *root);
