/* nvcc hands the path of its folder to a shell. So a current folder with a name that a shell would
 * expand is shown a second time, under its name in a mirror, and commands start there. */
#include "engine/run/build/layer.h"

#include <string.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/overlay/protocol.h"
#include "engine/run/build/mirror.h"
#include "engine/run/build/project.h"
#include "engine/run/build/toolchain.h"
#include "engine/run/embed.h"

#define OFF_SWITCH "UNRACE_NO_OVERLAY"

EMBED_TEXT(overlay_source, "overlay_source.c");

static char *working_folder(const BuildFolder *build_folder)
{
    return strpbrk(build_folder->here, "$`\"\\\n") != NULL ? mirror_path("", build_folder->here)
                                                           : g_strdup(build_folder->here);
}

static void add_prefix(Process *process, const char *const *words)
{
    for (; *words != NULL; words++)
        g_ptr_array_add(process->prefix, g_strdup(*words));
}

static void show_mirrored(Process *process, const char *folder)
{
    g_autofree char *mirrored = mirror_path("", folder);
    g_autofree char *parent = g_path_get_dirname(folder);
    add_prefix(process, (const char *[]){"--show", mirrored, folder, NULL});
    if (strcmp(folder, "/") != 0)
        show_mirrored(process, parent);
}

/* Another machine builds its own, as it does the probe. */
static char *overlay_program(const BuildFolder *build_folder, GError **error)
{
    if (!build_folder->portable)
        return g_strdup(toolchain_library(OVERLAY_PROGRAM, error));
    g_autofree char *source =
        g_build_filename(scratch_path(build_folder->scratch), "overlay.c", NULL);
    return scratch_write(source, overlay_source, -1, 0600, error)
               ? g_build_filename(scratch_path(build_folder->scratch), OVERLAY_PROGRAM, NULL)
               : NULL;
}

bool layer_is_off(void)
{
    return g_strcmp0(g_getenv(OFF_SWITCH), "1") == 0;
}

bool layer_enter(const BuildFolder *build_folder, Process *process, const char *layer, LayerUse use,
                 GError **error)
{
    if (layer_is_off())
        return process->folder != NULL ||
               unrace_fail(error, "with " OFF_SWITCH "=1, nothing would keep --build, --test or "
                                  "--reference from changing your files");
    g_autofree char *program = overlay_program(build_folder, error);
    if (program == NULL)
        return false;
    g_autofree char *folder = working_folder(build_folder);
    /* env(1) would take a path with an '=' for a variable. */
    add_prefix(process, (const char *[]){"sh", "-c", "exec \"$0\" \"$@\"", program, NULL});
    if (process->awaits_orphans)
        add_prefix(process, (const char *[]){"--patient", NULL});
    if (use.nvcc != NULL)
        add_prefix(process, (const char *[]){"--divert", use.nvcc, NULL});
    if (use.after != NULL)
        add_prefix(process, (const char *[]){"--after", use.after, NULL});
    else if (use.nvcc != NULL)
        add_prefix(process, (const char *[]){"--fresh", ".cu", NULL});
    if (process->folder == NULL && strcmp(folder, build_folder->here) != 0)
        show_mirrored(process, build_folder->here);
    if (process->folder == NULL &&
        !build_folder_sees_files(build_folder)) /* what it has there may be stale */
        add_prefix(process, (const char *[]){"--show", folder, "", NULL});
    const char *start = process->folder != NULL ? process->folder : folder;
    add_prefix(process, (const char *[]){"--", scratch_path(build_folder->scratch), layer, start,
                                         "env", NULL});
    process_set(process, "PWD=%s", start);
    /* LeakSanitizer fails a program that is traced. */
    const char *options = build_folder->portable ? NULL : g_getenv("LSAN_OPTIONS");
    process_set(process, "LSAN_OPTIONS=%s detect_leaks=0", options != NULL ? options : "");
    return true;
}

static bool put_file(const char *layer, const char *path, const SourceFile *file, GError **error)
{
    g_autofree char *upper = g_strconcat(layer, OVERLAY_TREE, path, NULL);
    g_autofree char *parent = g_path_get_dirname(upper);
    g_mkdir_with_parents(parent, 0700);
    const bool is_script =
        g_str_has_prefix(file->text, "#!") || g_file_test(file->path, G_FILE_TEST_IS_EXECUTABLE);
    return scratch_write(upper, file->text, (gssize)file->length, is_script ? 0700 : 0600, error);
}

/* Where commands find the file, if they start in another folder than the user's; else NULL. */
static char *second_path(const BuildFolder *build_folder, const char *path)
{
    g_autofree char *folder = working_folder(build_folder);
    const gsize length = strlen(build_folder->here);
    if (strcmp(folder, build_folder->here) == 0)
        return NULL;
    const bool is_inside = g_str_has_prefix(path, build_folder->here) && path[length] == '/';
    return is_inside ? g_strconcat(folder, path + length, NULL) : mirror_path("", path);
}

void layer_hide_absent(const BuildFolder *build_folder, Process *process, const char *layer,
                       const Sources *sources)
{
    unsigned end = 0;
    g_ptr_array_find_with_equal_func(process->prefix, "--", g_str_equal, &end);
    FOR_EACH (const char, path, sources_absent(sources)) {
        g_autofree char *second = second_path(build_folder, path);
        const char *hidden = second != NULL ? second : path, *words[] = {"--show", hidden, ""};
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            g_ptr_array_insert(process->prefix, (int)end++, g_strdup(words[i]));
        g_autofree char *copy = g_strconcat(layer, OVERLAY_TREE, hidden, NULL);
        unlink(copy); /* there is one for another machine */
    }
}

bool layer_add_project(const BuildFolder *build_folder, const char *layer, const Sources *sources,
                       Job *job, GError **error)
{
    g_autofree char *folder = working_folder(build_folder);
    g_autofree char *copy = g_strconcat(layer, OVERLAY_TREE, folder, NULL);
    if (!build_folder_sees_files(build_folder) &&
        !project_copy(build_folder->here, copy, job, error))
        return false;
    for (unsigned index = 0; index < sources_count(sources); index++) {
        const SourceFile *file = sources_file(sources, index);
        g_autofree char *second = second_path(build_folder, file->path);
        if (!put_file(layer, file->path, file, error) ||
            (second != NULL && !put_file(layer, second, file, error)))
            return false;
    }
    return true;
}

bool layer_check(const Process *process, GError **error)
{
    if (process->prefix->len == 0 || process->status != OVERLAY_FAILED)
        return true;
    g_autoptr(GString) errors = process_read(process, "errors");
    const char *complaint = g_strrstr(g_strchomp(errors->str), OVERLAY_COMPLAINT);
    if (!scratch_has_room(process->results, complaint != NULL ? complaint : "", error))
        return false;
    if (complaint != NULL)
        g_set_error_literal(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                            complaint + strlen(OVERLAY_COMPLAINT));
    return complaint == NULL;
}
