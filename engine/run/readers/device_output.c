/* A failed device assert prints once for each thread:
 *
 *     FILE:LINE: FUNCTION: block: [0,0,0], thread: [1,0,0] Assertion `EXPRESSION` failed. */
#include "engine/run/readers/device_output.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/names.h"

typedef bool (*LineFilter)(Outcome *outcome, const char *line, const GRegex *pattern);

static bool take_note(Outcome *outcome, const char *line, G_GNUC_UNUSED const GRegex *pattern)
{
    if (!g_str_has_prefix(line, OUTCOME_NOTE_PREFIX))
        return false;
    g_ptr_array_add(outcome->notes, g_strchomp(g_strdup(line + strlen(OUTCOME_NOTE_PREFIX))));
    return true;
}

static Index3 read_index(char **numbers)
{
    return (Index3){strtoul(numbers[0], NULL, 10), strtoul(numbers[1], NULL, 10),
                    strtoul(numbers[2], NULL, 10)};
}

static bool take_assert(Outcome *outcome, const char *line, const GRegex *pattern)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (strstr(line, "] Assertion `") == NULL || !g_regex_match(pattern, line, 0, &match))
        return false;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *path = g_canonicalize_filename(parts[1], NULL);
    const Place place = {.file = g_intern_string(path),
                         .function = names_plain(parts[3]),
                         .line = strtoul(parts[2], NULL, 10)};
    FOR_EACH (Fault, known, outcome->faults) {
        if (known->kind == FAULT_ASSERT && known->place.file == place.file &&
            known->place.line == place.line) {
            known->count++;
            return true;
        }
    }
    Fault *fault = outcome_add_fault(outcome, FAULT_ASSERT, "%s", parts[10]);
    fault->place = place;
    fault->has_thread = true;
    fault->by = (ThreadId){read_index(parts + 4), read_index(parts + 7)};
    return false;
}

static void filter_lines(Outcome *outcome, GString *text, LineFilter takes, const GRegex *pattern)
{
    gsize kept = 0;
    for (gsize at = 0; at < text->len;) {
        const char *end = memchr(text->str + at, '\n', text->len - at);
        const gsize length = end != NULL ? (gsize)(end + 1 - text->str) - at : text->len - at;
        g_autofree char *line = g_strndup(text->str + at, length);
        if (!takes(outcome, line, pattern)) {
            memmove(text->str + kept, text->str + at, length);
            kept += length;
        }
        at += length;
    }
    g_string_truncate(text, kept);
}

void device_output_read(Outcome *outcome)
{
    g_autoptr(GRegex) failure =
        g_regex_new("^(.*?):(\\d+): (.*): block: \\[(\\d+),(\\d+),(\\d+)\\], "
                    "thread: \\[(\\d+),(\\d+),(\\d+)\\] Assertion `(.*)` failed",
                    G_REGEX_RAW, 0, NULL);
    filter_lines(outcome, outcome->output, take_note, NULL);
    filter_lines(outcome, outcome->errors, take_assert, failure);
}
