/* The text report. The tool's lines are those with nine '=' in them; whatever stands before that (a
 * timestamp, the program's unfinished line) and all other lines are skipped. A table says what each
 * line is, by a phrase in it. A warning or error that is not in the table means that the tool could
 * not do its job, so it is kept as a fault and the report gives no verdict. */
#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/names.h"
#include "engine/run/build/mirror.h"
#include "engine/run/readers/sanitizer_formats.h"

#define MARK "========="

enum {
    MAX_FRAMES = 64,
    MAX_FAULTS = 100,
};

typedef struct {
    Report *report;
    unsigned open_runs, summaries; /* a log may hold several runs, even side by side */
    guint64 claimed, shown;        /* records: as the summaries count them, and as were read */
    bool has_first;                /* the record's first access has been read */
    bool has_rival;                /* and so has one that it collides with */
    bool damaged;                  /* the tool complained */
    HazardSide *framed;            /* the side that "Device Frame" lines belong to, or NULL */
    bool in_barrier;               /* a record of synccheck's is being read */
    Fault barrier;
} Reader;

/* Reads "FILE:LINE" from the start of `text`, and returns what follows; NULL if it is not there. */
static const char *read_file_line(const char *text, Place *place)
{
    for (const char *colon = strchr(text, ':'); colon != NULL; colon = strchr(colon + 1, ':')) {
        char *end = NULL;
        const unsigned long line = g_ascii_isdigit(colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
        if (end != NULL && (*end == '\0' || *end == ':' || *end == ' ')) {
            place->file = report_path(text, colon - text);
            place->line = MIN(line, G_MAXINT);
            return end + (*end != '\0');
        }
    }
    return NULL;
}

/* place = FUNCTION ("+0x" | ":0x") PC [" in " FILE ":" LINE]
 *       | ["0x" PC " in "] [FILE ":" LINE ":"] FUNCTION */
static Place read_place(const char *text)
{
    Place place = {0};
    const char *counter = strstr(text, "+0x");
    counter = counter != NULL ? counter : strstr(text, ":0x");
    const char *in = strstr(counter != NULL ? counter : text, " in ");
    if (counter != NULL) {
        g_autofree char *function = g_strndup(text, counter - text);
        place.function = names_plain(function);
        if (in != NULL)
            read_file_line(in + strlen(" in "), &place);
        return place;
    }
    if (in != NULL && g_str_has_prefix(text, "0x"))
        text = in + strlen(" in ");
    const char *function = read_file_line(text, &place);
    place.function = names_plain(function != NULL ? function : text);
    return place;
}

/* The three numbers in the first brackets after `phrase`. */
static Index3 read_index(const char *line, const char *phrase)
{
    const char *at = strstr(line, phrase);
    unsigned numbers[3] = {0};
    for (int axis = 0; at != NULL && axis < 3; axis++) {
        at = strchr(at, axis == 0 ? '(' : ',');
        if (at != NULL)
            numbers[axis] = strtoul(++at, NULL, 10);
    }
    return (Index3){numbers[0], numbers[1], numbers[2]};
}

/* access = ("Read" | "Write") (" access" | " Thread " INDEX) " at " place [" [" N " hazards]"] */
static ReportedAccess read_access(char *text, guint64 *count)
{
    ReportedAccess access = {.kind = *text == 'R' ? ACCESS_READ : ACCESS_WRITE};
    char *tally = g_strrstr(text, " [");
    *count = 1;
    if (tally != NULL && strstr(tally, " hazard") != NULL) {
        *count = g_ascii_strtoull(tally + 2, NULL, 10);
        *tally = '\0';
    }
    const char *at = strstr(text, " at ");
    access.has_thread = g_strstr_len(text, sizeof "Write Thread", " Thread") != NULL;
    if (access.has_thread)
        access.thread = read_index(text, "Thread");
    if (at != NULL)
        access.place = read_place(at + strlen(" at "));
    return access;
}

static bool is_warning(const char *line)
{
    return g_ascii_strncasecmp(line, "warn", 4) == 0;
}

static void read_race(Reader *reader, char *line)
{
    guint64 count;
    reader->report->in_warp = is_warning(line);
    reader->report->block = (Index3){0};
    reader->report->first = read_access(strstr(line, "between ") + strlen("between "), &count);
    reader->has_first = true;
    reader->has_rival = false;
    reader->framed = NULL;
}

static void read_rival(Reader *reader, char *line)
{
    guint64 count;
    const ReportedAccess second = read_access(line + strlen("and "), &count);
    if (!reader->has_first)
        return;
    report_add(reader->report, &second, count);
    reader->shown += !reader->has_rival;
    reader->has_rival = true;
}

static void read_hazard(Reader *reader, char *line)
{
    reader->report->in_warp = strstr(line, "Warp Level") != NULL;
    reader->report->block = read_index(line, "in block");
    reader->has_first = false;
    reader->framed = NULL;
}

static void read_thread(Reader *reader, char *line)
{
    guint64 count;
    const ReportedAccess access = read_access(line, &count);
    if (reader->has_first) {
        Hazard *hazard = report_add(reader->report, &access, count);
        reader->framed = hazard != NULL ? &hazard->sides[1] : NULL;
        reader->shown++;
    } else {
        reader->report->first = access;
    }
    reader->has_first = !reader->has_first;
}

static void read_frame(Reader *reader, char *line)
{
    const Place place = read_place(g_strchug(line + strlen("Device Frame:")));
    if (reader->framed != NULL && reader->framed->stack->len < MAX_FRAMES)
        g_array_append_val(reader->framed->stack, place);
    /* A barrier is placed at the innermost frame in the user's files, or else at the innermost. */
    const char *placed = reader->barrier.place.file;
    if (reader->in_barrier && place.file != NULL &&
        (placed == NULL || (mirror_holds(place.file) && !mirror_holds(placed))))
        reader->barrier.place = place;
}

static void end_barrier(Reader *reader)
{
    const Fault *barrier = &reader->barrier;
    Outcome *outcome = reader->report->outcome;
    if (!reader->in_barrier)
        return;
    reader->in_barrier = false;
    FOR_EACH (Fault, known, outcome->faults) {
        if (known->kind == FAULT_DIVERGENT_BARRIER && known->place.file == barrier->place.file &&
            known->place.line == barrier->place.line) {
            known->count++;
            return;
        }
    }
    Fault *fault = outcome_add_fault(outcome, FAULT_DIVERGENT_BARRIER,
                                     "not all threads of its group reach this barrier alike");
    fault->place = barrier->place;
    fault->has_thread = barrier->has_thread;
    fault->by = barrier->by;
}

static void read_barrier(Reader *reader, G_GNUC_UNUSED char *line)
{
    end_barrier(reader);
    reader->shown++;
    reader->in_barrier = true;
    reader->barrier = (Fault){0};
    reader->framed = NULL;
}

static void read_barrier_place(Reader *reader, char *line)
{
    reader->barrier.place = read_place(line + strlen("at "));
}

static void read_barrier_thread(Reader *reader, char *line)
{
    reader->barrier.has_thread = true;
    reader->barrier.by = (ThreadId){read_index(line, "in block"), read_index(line, "by thread")};
}

static void read_banner(Reader *reader, G_GNUC_UNUSED char *line)
{
    reader->open_runs++;
}

/* Takes the line as the end of a run if it is whole. Each group of `pattern` counts records. */
static void end_run(Reader *reader, const char *line, const char *pattern)
{
    g_auto(GStrv) parts = g_regex_split_simple(pattern, line, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 2)
        return;
    for (char **number = parts + 1; number[1] != NULL; number++)
        reader->claimed += MIN(g_ascii_strtoull(*number, NULL, 10), G_MAXUINT);
    reader->summaries++;
    reader->open_runs -= reader->open_runs > 0;
}

static void read_summary(Reader *reader, char *line)
{
    end_run(reader, line, "\\((\\d+) errors?, (\\d+) warnings?\\)");
}

/* In a saved log this ends the report of another tool, which says nothing about races. */
static void read_other_summary(Reader *reader, char *line)
{
    if (strstr(line, "not printed") != NULL)
        return;
    if (reader->report->detector != DETECTOR_LOG)
        end_run(reader, line, ": (\\d+) error");
    else
        reader->open_runs -= reader->open_runs > 0;
}

static void read_failure(Reader *reader, G_GNUC_UNUSED char *line)
{
    reader->report->outcome->exit_status = 1;
}

static void complain(Reader *reader, FaultKind kind, const char *words)
{
    Outcome *outcome = reader->report->outcome;
    g_autofree char *message = g_strconcat("compute-sanitizer says: ", words, NULL);
    reader->damaged = true;
    FOR_EACH (const Fault, known, outcome->faults)
        if (strcmp(known->message, message) == 0)
            return;
    if (outcome->faults->len < MAX_FAULTS)
        outcome_add_fault(outcome, kind, "%s", message);
}

static void read_complaint(Reader *reader, char *line)
{
    const char *colon = strstr(line, ": ");
    complain(reader, strstr(line, "terminate") != NULL ? FAULT_CRASH : FAULT_UNSUPPORTED,
             colon != NULL ? colon + 2 : line);
}

static void read_bad_access(Reader *reader, char *line)
{
    complain(reader, FAULT_BAD_ACCESS, line);
}

static void read_deadlock(Reader *reader, char *line)
{
    complain(reader, FAULT_DEADLOCK, line);
}

static const struct {
    const char *phrase;
    bool at_start;
    void (*read)(Reader *reader, char *line);
} LINES[] = {
    {"Write Thread", true, read_thread},
    {"Read Thread", true, read_thread},
    {"and Write access", true, read_rival},
    {"and Read access", true, read_rival},
    {"Host Frame", true, NULL},
    {"Device Frame:", true, read_frame},
    {"Race reported between ", false, read_race},
    {"hazard detected", false, read_hazard},
    {"Barrier error detected", false, read_barrier},
    {"at ", true, read_barrier_place},
    {"by thread", true, read_barrier_thread},
    {"COMPUTE-SANITIZER", true, read_banner},
    {"CUDA-MEMCHECK", true, read_banner},
    {"RACECHECK SUMMARY", true, read_summary},
    {"ERROR SUMMARY", true, read_other_summary},
    {"Target application returned an error", true, read_failure},
    {"Error", true, read_complaint},
    {"ERROR", true, read_complaint},
    {"Warning", true, read_complaint},
    {"WARN", true, read_complaint},
    {"Fatal", true, read_complaint},
    {"Internal", true, read_complaint},
    {"Program hit", true, read_complaint},
    {"Not all records", true, read_complaint},
    {"Maximum number of hazards", true, read_complaint},
    {"Invalid", true, read_bad_access},
    {"Potential invalid", true, read_bad_access},
    {"Deadlock detected", true, read_deadlock},
};

static void read_line(Reader *reader, char *line)
{
    for (gsize index = 0; index < G_N_ELEMENTS(LINES); index++) {
        const char *phrase = LINES[index].phrase;
        if (LINES[index].at_start ? g_str_has_prefix(line, phrase) : strstr(line, phrase) != NULL) {
            if (LINES[index].read != NULL)
                LINES[index].read(reader, line);
            return;
        }
    }
}

/* Copies a line without its colour codes, or the no-break spaces of a copy from a web page. */
static void copy_plain(GString *line, const char *at, const char *end)
{
    g_string_truncate(line, 0);
    while (at < end) {
        const char *escape = memchr(at, '\033', end - at);
        g_string_append_len(line, at, (escape != NULL ? escape : end) - at);
        for (at = escape != NULL ? escape : end; at < end && !g_ascii_isalpha(*at++);)
            continue;
    }
    if (memchr(line->str, '\xC2', line->len) != NULL)
        g_string_replace(line, "\xC2\xA0", " ", 0);
}

static const char *find_line_end(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at < end ? at : NULL;
}

static void conclude(Reader *reader)
{
    Outcome *outcome = reader->report->outcome;
    end_barrier(reader);
    if (reader->damaged)
        return;
    if (reader->summaries == 0 || reader->open_runs > 0)
        outcome_add_fault(outcome, FAULT_CRASH, "the report ends before racecheck's summary line");
    else if (reader->shown < reader->claimed)
        outcome_add_fault(outcome, FAULT_CRASH,
                          "the report shows %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                          " hazards that it counts; --print-limit 0 makes racecheck show all",
                          reader->shown, reader->claimed);
    else
        outcome->complete = true;
}

/* A last line with no line end may be cut in the middle of a number, so only a summary counts. */
bool sanitizer_read_text(Report *report, const char *text, gsize length)
{
    Reader reader = {.report = report};
    g_autoptr(GString) line = g_string_new(NULL);
    const char *end = text + length;
    for (const char *at = text; (at = memmem(at, end - at, MARK, strlen(MARK))) != NULL;) {
        const char *line_end = find_line_end(at, end);
        copy_plain(line, at, line_end != NULL ? line_end : end);
        char *words = g_strstrip(line->str + strspn(line->str, "="));
        if (line_end != NULL || g_str_has_suffix(words, "]") || g_str_has_suffix(words, "s)") ||
            g_str_has_suffix(words, "warning)"))
            read_line(&reader, words);
        at = line_end != NULL ? line_end : end;
    }
    if (reader.open_runs + reader.summaries + report->outcome->hazards->len == 0 && !reader.damaged)
        return false;
    conclude(&reader);
    return true;
}
