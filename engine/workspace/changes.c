/* Reads back what `diff -u` says of each changed file. Only the line numbers are kept: the text is
 * in the sources, in its own bytes. */
#include "engine/workspace/changes.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/run/diff.h"

/* line: "@@ -" BEFORE [ "," COUNT ] " +" AFTER ... | ( " " | "-" | "+" ) TEXT | "\\" REMARK */
static void read_line(GArray *changes, DiffRow *next, const char *line)
{
    static const char marks[] = {
        [DIFF_HUNK] = '@', [DIFF_CONTEXT] = ' ', [DIFF_REMOVED] = '-', [DIFF_ADDED] = '+'};
    const char *mark = memchr(marks, line[0], sizeof marks);
    if (!mark)
        return;
    next->kind = mark - marks;
    if (next->kind == DIFF_HUNK) {
        next->before = strtoul(strchr(line, '-') + 1, NULL, 10);
        next->after = strtoul(strchr(line, '+') + 1, NULL, 10);
    }
    g_array_append_val(changes, *next);
    next->before += next->kind == DIFF_CONTEXT || next->kind == DIFF_REMOVED;
    next->after += next->kind == DIFF_CONTEXT || next->kind == DIFF_ADDED;
}

static bool add_file(GArray *changes, const Sources *before, const SourceFile *file, GError **error)
{
    const SourceFile *old = sources_find(before, file->path);
    if (!old || (old->length == file->length && memcmp(old->text, file->text, old->length) == 0))
        return true;
    g_autoptr(Sources) changed = sources_with(before, file->path, file->text, file->length);
    g_autofree char *diff = diff_sources(before, changed, error);
    if (!diff)
        return false;
    DiffRow next = {.file = file->path};
    for (const char *end = strstr(diff, "\n@@ "); end; end = strchr(end + 1, '\n'))
        read_line(changes, &next, end + 1);
    return true;
}

GArray *changes_between(const Sources *before, const Sources *after, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(DiffRow));
    for (unsigned i = 0; i < sources_count(after); i++)
        if (!add_file(changes, before, sources_file(after, i), error))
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
