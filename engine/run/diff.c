/* Each changed file goes through `diff -u` under fixed scratch names, with its real name given
 * only as a label, quoted the way git and patch read it. */
#include "engine/run/diff.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/run/execute/process.h"
#include "engine/run/execute/scratch.h"

static gsize common_length(const char *folder, const char *path)
{
    gsize common = 0;
    for (gsize at = 0; folder[at] != '\0' && folder[at] == path[at]; at++)
        if (folder[at] == '/')
            common = at + 1;
    return common;
}

/* The length of the prefix to leave off every path. */
static gsize base_length(const GPtrArray *files, const char *folder)
{
    g_autofree char *here = g_build_filename(folder, "/", NULL);
    const SourceFile *first = files->pdata[0];
    gsize common = strlen(first->path);
    bool all_here = true;
    FOR_EACH (const SourceFile, file, files) {
        all_here &= g_str_has_prefix(file->path, here);
        common = MIN(common, common_length(first->path, file->path));
    }
    return all_here ? strlen(here) : common;
}

static char *label(char side, const char *name)
{
    g_autofree char *escaped = g_strescape(name, NULL);
    if (strcmp(escaped, name) != 0)
        return g_strdup_printf("\"%c/%s\"", side, escaped);
    return g_strdup_printf("%c/%s%s", side, name, strchr(name, ' ') != NULL ? "\t" : "");
}

static bool append_diff(GString *diff, Scratch *scratch, const SourceFile *old,
                        const SourceFile *new, gsize base, bool for_git, GError **error)
{
    g_autoptr(Job) job = job_new(NULL, NULL);
    g_autoptr(Process) process = process_new(scratch_folder(scratch, "diff"), "comparing");
    g_autofree char *old_path = old != NULL ? process_path(process, "old") : g_strdup(new->path);
    g_autofree char *new_path = process_path(process, "new");
    g_autofree char *old_label = label('a', new->path + base);
    g_autofree char *new_label = label('b', new->path + base);
    process_set(process, "LC_ALL=C");
    process_add(process, "diff", "-u", "--text", "--label", old_label, "--label", new_label,
                old_path, new_path, NULL);
    if ((old != NULL && !scratch_write(old_path, old->text, old->length, 0600, error)) ||
        !scratch_write(new_path, new->text, new->length, 0600, error) ||
        !process_run(process, job, error))
        return false;
    if (process->status > 1) {
        g_autofree char *words = process_last_words(process);
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, "diff failed: %s", words);
        return false;
    }
    g_autoptr(GString) output = process_read(process, "output");
    if (for_git)
        g_string_append_printf(diff, "diff --git %s %s\n", g_strchomp(old_label),
                               g_strchomp(new_label));
    g_string_append(diff, output->str);
    return true;
}

char *diff_for_git(const char *root, const Sources *before, const Sources *after, GError **error)
{
    g_autoptr(GPtrArray) changed = sources_changed(before, after);
    if (changed->len == 0)
        return g_strdup("");
    g_autoptr(Scratch) scratch = scratch_new(error);
    if (scratch == NULL)
        return NULL;
    const gsize base = base_length(changed, root != NULL ? root : sources_path("."));
    g_autoptr(GString) diff = g_string_new(NULL);
    FOR_EACH (const SourceFile, file, changed)
        if (!append_diff(diff, scratch, sources_find(before, file->path), file, base, root != NULL,
                         error))
            return NULL;
    return g_string_free(g_steal_pointer(&diff), FALSE);
}

char *diff_sources(const Sources *before, const Sources *after, GError **error)
{
    return diff_for_git(NULL, before, after, error);
}
