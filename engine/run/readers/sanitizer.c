/* Picks the format and folds the hazards. A hazard-mode log repeats one pair of lines for every
 * byte and thread, so memory follows the number of pairs, not the size of the log. */
#include "engine/run/readers/sanitizer.h"

#include <string.h>

#include "engine/model/error.h"
#include "engine/model/files.h"
#include "engine/run/readers/sanitizer_formats.h"

enum {
    MAX_LOG_BYTES = 1 << 30,
};

static void set_side(HazardSide *side, const ReportedAccess *access, Index3 block)
{
    side->kind = access->kind;
    side->has_thread = access->has_thread;
    side->by = (ThreadId){block, access->thread};
    g_array_append_val(side->stack, access->place);
}

static char *access_key(const ReportedAccess *access)
{
    const Place *place = &access->place;
    return g_strdup_printf("%d %p %p %u", access->kind, (void *)place->file,
                           (void *)place->function, place->line);
}

/* The tool warns where the two threads share a warp, and otherwise reports an error. An error in
 * analysis mode may stand for both kinds, so it says nothing. */
static unsigned reach_of(const Report *report)
{
    if (report->in_warp)
        return REACH_WARP;
    return report->first.has_thread ? REACH_WARP | REACH_BLOCK : 0;
}

Hazard *report_add(Report *report, const ReportedAccess *second, guint64 count)
{
    g_autofree char *first_key = access_key(&report->first);
    g_autofree char *second_key = access_key(second);
    g_autofree char *key = g_strconcat(first_key, " ", second_key, NULL);
    Hazard *hazard = g_hash_table_lookup(report->pairs, key);
    if (hazard != NULL) {
        hazard->count += count;
        hazard->reach =
            hazard->reach != 0 && reach_of(report) != 0 ? hazard->reach | reach_of(report) : 0;
        return NULL;
    }
    hazard = hazard_new(report->detector);
    set_side(&hazard->sides[0], &report->first, report->block);
    set_side(&hazard->sides[1], second, report->block);
    hazard->count = count;
    hazard->reach = reach_of(report);
    g_hash_table_insert(report->pairs, g_steal_pointer(&key), hazard);
    g_ptr_array_add(report->outcome->hazards, hazard);
    return hazard;
}

const char *report_path(const char *start, gsize length)
{
    g_autofree char *path = g_strndup(start, length);
    return length > 0 ? g_intern_string(g_strdelimit(path, "\\", '/')) : NULL;
}

bool sanitizer_read(const char *text, gsize length, Detector detector, Outcome *outcome)
{
    outcome->complete = false;
    if (length < 2)
        return false;
    /* PowerShell saves what it redirects as UTF-16. */
    g_autofree char *converted = NULL;
    if (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0) {
        gsize taken = 0; /* asking for this allows a last character that is cut off */
        converted = g_convert(text, length, "UTF-8", "UTF-16", &taken, &length, NULL);
        text = converted;
    }
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Report report = {.outcome = outcome, .detector = detector, .pairs = pairs};
    return text != NULL && (sanitizer_read_xml(&report, text, length) ||
                            sanitizer_read_text(&report, text, length));
}

void sanitizer_read_file(const char *path, Detector detector, Outcome *outcome)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file != NULL && sanitizer_read(g_mapped_file_get_contents(file),
                                       g_mapped_file_get_length(file), detector, outcome))
        return;
    outcome->complete = false;
    g_autofree char *said = g_strndup(outcome->errors->str, 300);
    outcome_add_fault(outcome, FAULT_CRASH, "compute-sanitizer left no report%s%s",
                      *said != '\0' ? ": " : "", g_strchomp(said));
}

Outcome *sanitizer_load(const char *path, GError **error)
{
    g_autoptr(GBytes) log = file_read(path, MAX_LOG_BYTES, "a log", error);
    if (log == NULL)
        return NULL;
    g_autoptr(Outcome) outcome = outcome_new();
    if (sanitizer_read(g_bytes_get_data(log, NULL), g_bytes_get_size(log), DETECTOR_LOG, outcome))
        return g_steal_pointer(&outcome);
    unrace_fail(error, "%s: not a report of compute-sanitizer --tool racecheck", path);
    return NULL;
}
