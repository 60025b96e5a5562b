/* Reads back what `diff -u` says of each changed file. Only the line numbers are kept: the text is
 * in the sources, in its own bytes. */
#include "engine/report/changes.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/run/diff.h"

/* How many lines from `line` on are added helpers, each between its include guards, and the blank
 * lines after them. Moves past those. */
static unsigned skip_helpers(const char **line)
{
    unsigned skipped = 0, seen = 0;
    bool is_inside = false;
    for (const char *at = *line; *at == '+'; at = scan_line(at)) {
        const bool is_blank = skipped > 0 && (at[1] == '\n' || at[1] == '\r');
        is_inside |= g_str_has_prefix(at, "+#ifndef UNRACE_");
        if (!is_inside && !is_blank)
            break;
        is_inside &= !g_str_has_prefix(at, "+#endif // UNRACE_");
        seen++;
        if (!is_inside) {
            skipped = seen;
            *line = scan_line(at);
        }
    }
    return skipped;
}

char *changes_fold(const char *diff)
{
    GString *folded = g_string_new(NULL);
    while (*diff != '\0') {
        const unsigned count = skip_helpers(&diff);
        if (count > 0) {
            g_string_append_printf(folded, "~ " CHANGES_FOLD_WORDS "\n", count);
            continue;
        }
        g_string_append_len(folded, diff, scan_line(diff) - diff);
        diff = scan_line(diff);
    }
    return g_string_free(folded, FALSE);
}

/* line: "@@ -" BEFORE [ "," COUNT ] " +" AFTER ... | ( " " | "-" | "+" ) TEXT | "~ " COUNT ...
 *     | "\\" REMARK */
static void read_line(GArray *changes, DiffRow *next, const char *line)
{
    static const char marks[] = {[DIFF_HUNK] = '@',
                                 [DIFF_CONTEXT] = ' ',
                                 [DIFF_REMOVED] = '-',
                                 [DIFF_ADDED] = '+',
                                 [DIFF_FOLD] = '~'};
    const char *mark = memchr(marks, line[0], sizeof marks);
    if (!mark)
        return;
    next->kind = mark - marks;
    if (next->kind == DIFF_HUNK) {
        next->before = strtoul(strchr(line, '-') + 1, NULL, 10);
        next->after = strtoul(strchr(line, '+') + 1, NULL, 10);
    }
    next->folded = next->kind == DIFF_FOLD ? strtoul(line + 1, NULL, 10) : 0;
    g_array_append_val(changes, *next);
    next->after += next->folded;
    next->before += next->kind == DIFF_CONTEXT || next->kind == DIFF_REMOVED;
    next->after += next->kind == DIFF_CONTEXT || next->kind == DIFF_ADDED;
}

static bool add_file(GArray *changes, const Sources *before, const SourceFile *file, bool folded,
                     GError **error)
{
    if (!sources_find(before, file->path) || source_file_is_as_in(file, before))
        return true;
    g_autoptr(Sources) changed = sources_with(before, file->path, file->text, file->length);
    g_autofree char *whole = diff_sources(before, changed, error);
    if (!whole)
        return false;
    g_autofree char *diff = folded ? changes_fold(whole) : g_steal_pointer(&whole);
    DiffRow next = {.file = file->path};
    for (const char *end = strstr(diff, "\n@@ "); end; end = strchr(end + 1, '\n'))
        read_line(changes, &next, end + 1);
    return true;
}

GArray *changes_between(const Sources *before, const Sources *after, bool folded, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(DiffRow));
    for (unsigned i = 0; i < sources_count(after); i++)
        if (!add_file(changes, before, sources_file(after, i), folded, error))
            return NULL;
    return g_steal_pointer(&changes);
}

bool changes_add_line(const GArray *changes, Place place)
{
    FOR_EACH_VALUE (const DiffRow, row, changes)
        if (row->kind == DIFF_ADDED && row->file == place.file && row->after == place.line)
            return true;
    return false;
}
