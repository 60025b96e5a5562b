/* The XML report, read as a stream. Each access is one element (source, destination, thread0 or
 * thread1) whose fields are its leaves, so a table of what to do as each element closes is all that
 * is needed. */
#include <stdlib.h>
#include <string.h>

#include "engine/model/names.h"
#include "engine/run/readers/sanitizer_formats.h"

#define ROOT "ComputeSanitizerOutput"

enum {
    PIECE_BYTES = 1 << 20
};

typedef struct {
    Report *report;
    GString *text; /* of the innermost element */
    ReportedAccess access;
    Index3 index;
    guint64 count;
    unsigned collisions; /* in this record */
    bool closed, other_records;
} Reader;

static unsigned number(const Reader *reader)
{
    return MIN(strtoul(reader->text->str, NULL, 10), G_MAXINT);
}

static void end_kind(Reader *reader)
{
    reader->access.kind = reader->text->str[0] == 'R' ? ACCESS_READ : ACCESS_WRITE;
}

static void end_function(Reader *reader)
{
    reader->access.place.function = names_plain(reader->text->str);
}

static void end_path(Reader *reader)
{
    reader->access.place.file = report_path(reader->text->str, reader->text->len);
}

static void end_line(Reader *reader)
{
    reader->access.place.line = number(reader);
}

static void end_count(Reader *reader)
{
    reader->count = g_ascii_strtoull(reader->text->str, NULL, 10);
}

static void end_level(Reader *reader)
{
    reader->report->in_warp = reader->text->str[0] == 'W';
}

static void end_block(Reader *reader)
{
    reader->report->block = reader->index;
}

static void end_thread(Reader *reader)
{
    reader->access.has_thread = true;
    reader->access.thread = reader->index;
}

static void end_first(Reader *reader)
{
    reader->report->first = reader->access;
    reader->access = (ReportedAccess){0};
}

static void end_second(Reader *reader)
{
    report_add(reader->report, &reader->access, MAX(reader->count, 1));
    reader->access = (ReportedAccess){0};
    reader->count = 0;
    reader->collisions++;
}

static void end_record(Reader *reader)
{
    reader->other_records |= reader->collisions == 0;
    reader->collisions = 0;
    reader->access = (ReportedAccess){0};
    reader->report->in_warp = false;
    reader->report->block = (Index3){0};
}

static void end_root(Reader *reader)
{
    reader->closed = true;
}

static const struct {
    const char *name;
    void (*end)(Reader *reader);
} ELEMENTS[] = {
    {"direction", end_kind}, {"access", end_kind},        {"func", end_function},
    {"path", end_path},      {"line", end_line},          {"count", end_count},
    {"level", end_level},    {"blockIdx", end_block},     {"threadIdx", end_thread},
    {"source", end_first},   {"destination", end_second}, {"thread0", end_first},
    {"thread1", end_second}, {"record", end_record},      {ROOT, end_root},
};

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                     G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                     void *data, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    g_string_truncate(reader->text, 0);
    if (strcmp(name, ROOT) == 0) /* of another report, in the same file */
        reader->closed = false;
}

static void on_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                    void *data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Reader *)data)->text, text, length);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, void *data,
                   G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    unsigned *const axes[] = {&reader->index.x, &reader->index.y, &reader->index.z};
    if (name[0] >= 'x' && name[0] <= 'z' && name[1] == '\0') {
        *axes[name[0] - 'x'] = number(reader);
        return;
    }
    for (gsize index = 0; index < G_N_ELEMENTS(ELEMENTS); index++)
        if (strcmp(name, ELEMENTS[index].name) == 0)
            ELEMENTS[index].end(reader);
}

bool sanitizer_read_xml(Report *report, const char *text, gsize length)
{
    static const GMarkupParser events = {on_start, on_end, on_text, NULL, NULL};
    const char *end = text + length;
    const char *at = memmem(text, length, "<" ROOT, strlen("<" ROOT));
    if (at == NULL)
        return false;
    g_autoptr(GString) leaf = g_string_new(NULL);
    Reader reader = {.report = report, .text = leaf};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&events, 0, &reader, NULL);
    while (at < end && g_markup_parse_context_parse(context, at, MIN(end - at, PIECE_BYTES), NULL))
        at += MIN(end - at, PIECE_BYTES);
    if (!reader.closed)
        outcome_add_fault(report->outcome, FAULT_CRASH, "the XML report is cut off or damaged");
    else if (reader.other_records)
        outcome_add_fault(report->outcome, FAULT_UNSUPPORTED,
                          "the XML report holds errors that are not races");
    else if (report->outcome->hazards->len == 0)
        outcome_add_fault(report->outcome, FAULT_CRASH,
                          "an XML report with no record says neither that racecheck ran nor that "
                          "the program ended; give the text report, which has a summary line");
    else
        report->outcome->complete = true;
    return true;
}
