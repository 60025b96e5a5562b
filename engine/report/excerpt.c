/* A line is first laid out by itself, so that its tabs and wide or escaped characters put the
 * underline in the right column. Of a very long line, only a window around each label is shown. */
#include "engine/report/excerpt.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/files.h"

enum {
    TAB_WIDTH = 4,
    LONGEST_LINE = 160, /* bytes */
    WINDOW_LEAD = 24,
    WINDOW = 88
};

static void label_clear(Label *label)
{
    g_free(label->words);
}

GArray *labels_new(void)
{
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(Label));
    g_array_set_clear_func(labels, (GDestroyNotify)label_clear);
    return labels;
}

void labels_add(GArray *labels, Span span, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Label label = {span, style, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(labels, label);
}

unsigned excerpt_margin(const GArray *labels)
{
    unsigned digits = 2;
    FOR_EACH_VALUE (const Label, label, labels)
        digits = MAX(digits, (unsigned)g_snprintf(NULL, 0, "%u", label->span.line));
    return digits + 2;
}

/* The bytes from `start` to `end`, as they are shown when they begin a line. */
static Text *lay_out(const SourceFile *file, unsigned start, unsigned end)
{
    Text *text = text_new();
    start = MAX(start, file_mark_length(file->text, file->length));
    while (start < end) {
        const char *at = file->text + start, *tab = memchr(at, '\t', end - start);
        const unsigned length = tab != NULL ? (unsigned)(tab - at) : end - start;
        text_add_bytes(text, STYLE_PLAIN, at, length);
        if (tab != NULL)
            text_pad(text, (text_column(text) / TAB_WIDTH + 1) * TAB_WIDTH);
        start += length + 1;
    }
    return text;
}

static unsigned width_of(const SourceFile *file, unsigned start, unsigned end)
{
    g_autoptr(Text) text = lay_out(file, start, end);
    return text_column(text);
}

void excerpt_line(Text *text, const SourceFile *file, unsigned line)
{
    const Span span = source_file_line(file, line);
    g_autoptr(Text) code = lay_out(file, span.start, span.end);
    text_append(text, code);
    text_add(text, STYLE_PLAIN, "\n");
}

/* The part of the line to show for a label that starts at `offset`. */
static Span window_around(Span line, unsigned offset)
{
    if (line.end - line.start > LONGEST_LINE) {
        line.start = MAX(line.start + WINDOW_LEAD, offset) - WINDOW_LEAD;
        line.end = MIN(line.end, line.start + WINDOW);
    }
    return line;
}

static void add_code(Text *text, const SourceFile *file, Span line, Span window, unsigned margin)
{
    g_autoptr(Text) code = lay_out(file, window.start, window.end);
    text_add(text, STYLE_NOTE, "%*u | %s", (int)margin - 1, line.line,
             window.start > line.start ? "..." : "");
    text_append(text, code);
    text_add(text, STYLE_NOTE, "%s\n", window.end < line.end ? "..." : "");
}

static void add_underline(Text *text, const SourceFile *file, Span line, Span window,
                          const Label *label, unsigned margin)
{
    const unsigned start = CLAMP(label->span.start, window.start, window.end);
    const unsigned from = width_of(file, window.start, start);
    const unsigned to = width_of(file, window.start, CLAMP(label->span.end, start, window.end));
    g_autofree char *marks =
        g_strnfill(MAX(to, from + 1) - from, label->style == STYLE_ERROR ? '^' : '-');
    text_add(text, STYLE_NOTE, "%*s| %*s", (int)margin, "",
             (int)from + (window.start > line.start ? 3 : 0), "");
    text_add(text, label->style, "%s%s", marks, label->words[0] != '\0' ? " " : "");
    text_say(text, label->style, "%s", label->words);
}

static int compare_labels(const void *left, const void *right, void *home)
{
    const Span *a = &((const Label *)left)->span, *b = &((const Label *)right)->span;
    if (a->file != b->file)
        return a->file == home ? -1 : b->file == home ? 1 : g_strcmp0(a->file, b->file);
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* What stands between the line last shown and the next: a file's name, a lone line, or dots. */
static void add_gap(Text *text, const SourceFile *file, Span shown, Span next, unsigned margin)
{
    if (shown.file != next.file) {
        text_add(text, STYLE_NOTE, "%*s::: ", (int)margin - 1, "");
        text_add_word(text, STYLE_PLAIN, sources_relative(next.file));
        text_add(text, STYLE_PLAIN, ":%u\n", next.line);
    } else if (shown.line > 0 && next.line == shown.line + 2) {
        const Span between = source_file_line(file, shown.line + 1);
        add_code(text, file, between, window_around(between, between.start), margin);
    } else if (shown.line > 0 && next.line > shown.line + 2) {
        text_add(text, STYLE_NOTE, "%*s\n", (int)margin - 1, "...");
    }
}

void excerpt_add(Text *text, const Sources *sources, const char *home, bool is_home_named,
                 GArray *labels)
{
    g_array_sort_with_data(labels, compare_labels, (void *)home);
    const unsigned margin = excerpt_margin(labels);
    Span shown = {.file = is_home_named ? home : NULL};
    FOR_EACH_VALUE (const Label, label, labels) {
        const SourceFile *file = sources_find(sources, label->span.file);
        const Span line = file != NULL ? source_file_line(file, label->span.line) : (Span){0};
        if (line.file == NULL)
            continue;
        if (line.file != shown.file || line.line != shown.line ||
            (shown.end < line.end && label->span.start >= shown.end)) {
            add_gap(text, file, shown, line, margin);
            shown = window_around(line, MIN(label->span.start, line.end));
            add_code(text, file, line, shown, margin);
        }
        add_underline(text, file, line, shown, label, margin);
    }
}
