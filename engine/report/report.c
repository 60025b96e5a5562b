/* What the reports share: the verdicts of the programs, and any bytes as JSON. */
#include "engine/report/report.h"

#include <stdlib.h>

#include "engine/model/each.h"

Verdict checked_verdict(const Checked *checked)
{
    return checked->plan != NULL ? checked->plan->before->verdict : VERDICT_INCONCLUSIVE;
}

Verdict checked_outcome(const Checked *checked)
{
    return checked->since != NULL ? since_verdict(checked->since) : checked_verdict(checked);
}

static Verdict gravest(const GArray *programs, Verdict (*verdict_of)(const Checked *))
{
    Verdict overall = VERDICT_CLEAN;
    FOR_EACH_VALUE (const Checked, checked, programs)
        if (overall != VERDICT_RACES && verdict_of(checked) != VERDICT_CLEAN)
            overall = verdict_of(checked);
    return overall;
}

Verdict checked_overall(const GArray *programs)
{
    return gravest(programs, checked_verdict);
}

Verdict checked_overall_outcome(const GArray *programs)
{
    return gravest(programs, checked_outcome);
}

const char *checked_obstacle(const Checked *checked)
{
    return checked->plan != NULL ? checked->plan->before->obstacle : checked->error->message;
}

json_t *report_string(const char *text)
{
    if (text == NULL)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *report_take(char *text)
{
    json_t *string = report_string(text);
    g_free(text);
    return string;
}

/* Escaping all but ASCII keeps a terminal safe from what the source holds. */
char *report_dump(json_t *root)
{
    char *dump = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    char *text = g_strconcat(dump, "\n", NULL);
    free(dump);
    json_decref(root);
    return text;
}
