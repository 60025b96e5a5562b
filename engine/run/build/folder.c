/* The little that every build and run shares. On another machine, remote.sh finds the toolkit. */
#include "engine/run/build/folder.h"

#include "engine/model/sources.h"
#include "engine/run/build/toolchain.h"
#include "engine/run/embed.h"

EMBED_TEXT(probe_source, "probe_source.c");
EMBED_TEXT(shadow_source, "shadow_source.cu");

BuildFolder *build_folder_new(const Settings *settings, const Machine *machine, bool portable,
                              GError **error)
{
    Scratch *scratch = scratch_new(error);
    if (scratch == NULL)
        return NULL;
    BuildFolder *build_folder = g_new(BuildFolder, 1);
    *build_folder = (BuildFolder){settings, *machine, scratch, sources_path("."), portable};
    return build_folder;
}

void build_folder_free(BuildFolder *build_folder)
{
    scratch_free(build_folder->scratch);
    g_free(build_folder);
}

bool build_folder_sees_files(const BuildFolder *build_folder)
{
    return !build_folder->portable || build_folder->machine.shares_files;
}

static void extend_search_path(Process *process, const char *variable, const char *folder)
{
    const char *before = g_getenv(variable);
    if (folder != NULL && before != NULL && *before != '\0')
        process_set(process, "%s=%s:%s", variable, before, folder);
    else if (folder != NULL)
        process_set(process, "%s=%s", variable, folder);
}

Process *build_folder_process(const BuildFolder *build_folder, const char *label)
{
    Process *process = process_new(scratch_folder(build_folder->scratch, "run"), label);
    process_set(process, "TMPDIR=%s", process->results);
    const char *nvcc = toolchain_program("nvcc");
    if (!build_folder->portable && nvcc != NULL) {
        g_autofree char *bin = g_path_get_dirname(nvcc);
        extend_search_path(process, "PATH", bin);
        extend_search_path(process, "LD_LIBRARY_PATH", toolchain_runtime_folder());
        extend_search_path(process, "LIBRARY_PATH", toolchain_runtime_folder());
    }
    return process;
}

const char *build_folder_tool(const BuildFolder *build_folder, const char *name)
{
    const char *path = build_folder->portable ? NULL : toolchain_program(name);
    return path != NULL ? path : name;
}

char *build_folder_bring(const Process *process, const char *path, const char *name, GError **error)
{
    g_autofree char *contents = NULL;
    gsize length = 0;
    g_autofree char *copy = process_path(process, name);
    if (!g_file_get_contents(path, &contents, &length, error) ||
        !scratch_write(copy, contents, length, 0700, error))
        return NULL;
    return g_steal_pointer(&copy);
}

static void preload(const BuildFolder *build_folder, Process *process, const char *path)
{
    const char *users = build_folder->portable ? NULL : g_getenv("LD_PRELOAD");
    process_set(process, "LD_PRELOAD=%s %s", users != NULL ? users : "", path);
}

bool build_folder_preload(const BuildFolder *build_folder, Process *process, const char *library,
                          GError **error)
{
    const char *path = toolchain_library(library, error);
    if (path == NULL)
        return false;
    const bool usable = !build_folder->portable && scratch_is_plain(path);
    g_autofree char *loaded =
        usable ? g_strdup(path) : build_folder_bring(process, path, library, error);
    if (loaded != NULL)
        preload(build_folder, process, loaded);
    return loaded != NULL;
}

/* Another machine may have an older C library or another processor, so remote.sh builds its own. */
bool build_folder_preload_probe(const BuildFolder *build_folder, Process *process, GError **error)
{
    if (!build_folder->portable)
        return build_folder_preload(build_folder, process, "libunrace-probe.so", error);
    g_autofree char *source =
        g_build_filename(scratch_path(build_folder->scratch), "probe.c", NULL);
    g_autofree char *library =
        g_build_filename(scratch_path(build_folder->scratch), "probe.so", NULL);
    preload(build_folder, process, library);
    return scratch_write(source, probe_source, -1, 0600, error);
}

char *build_folder_bring_filter(const Process *process, GError **error)
{
    g_autofree char *path = process_path(process, "shadow.cu");
    return scratch_write(path, shadow_source, -1, 0600, error) ? g_steal_pointer(&path) : NULL;
}
