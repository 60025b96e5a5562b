/* The little that every build and run shares. On another machine, remote.sh finds the toolkit. */
#include "engine/run/bench.h"

#include "engine/model/sources.h"
#include "engine/run/embed.h"
#include "engine/run/toolchain.h"

EMBED_TEXT(probe_source, "probe_source.c");

Bench *bench_new(const Settings *settings, const Machine *machine, bool portable, GError **error)
{
    Scratch *scratch = scratch_new(error);
    if (scratch == NULL)
        return NULL;
    Bench *bench = g_new(Bench, 1);
    *bench = (Bench){settings, *machine, scratch, sources_path("."), portable};
    return bench;
}

void bench_free(Bench *bench)
{
    scratch_free(bench->scratch);
    g_free(bench);
}

bool bench_sees_files(const Bench *bench)
{
    return !bench->portable || bench->machine.shares_files;
}

static void extend_search_path(Process *process, const char *variable, const char *folder)
{
    const char *before = g_getenv(variable);
    if (folder != NULL && before != NULL && *before != '\0')
        process_set(process, "%s=%s:%s", variable, before, folder);
    else if (folder != NULL)
        process_set(process, "%s=%s", variable, folder);
}

Process *bench_process(const Bench *bench, const char *label)
{
    Process *process = process_new(scratch_folder(bench->scratch, "run"), label);
    process_set(process, "TMPDIR=%s", process->results);
    const char *nvcc = toolchain_program("nvcc");
    if (!bench->portable && nvcc != NULL) {
        g_autofree char *bin = g_path_get_dirname(nvcc);
        extend_search_path(process, "PATH", bin);
        extend_search_path(process, "LD_LIBRARY_PATH", toolchain_runtime_folder());
        extend_search_path(process, "LIBRARY_PATH", toolchain_runtime_folder());
    }
    return process;
}

const char *bench_tool(const Bench *bench, const char *name)
{
    const char *path = bench->portable ? NULL : toolchain_program(name);
    return path != NULL ? path : name;
}

char *bench_bring(const Process *process, const char *path, const char *name, GError **error)
{
    g_autofree char *contents = NULL;
    gsize length = 0;
    g_autofree char *copy = process_path(process, name);
    if (!g_file_get_contents(path, &contents, &length, error) ||
        !scratch_write(copy, contents, length, 0700, error))
        return NULL;
    return g_steal_pointer(&copy);
}

static void preload(const Bench *bench, Process *process, const char *path)
{
    const char *users = bench->portable ? NULL : g_getenv("LD_PRELOAD");
    process_set(process, "LD_PRELOAD=%s %s", users != NULL ? users : "", path);
}

bool bench_preload(const Bench *bench, Process *process, const char *library, GError **error)
{
    const char *path = toolchain_library(library, error);
    if (path == NULL)
        return false;
    const bool usable = !bench->portable && scratch_is_plain(path);
    g_autofree char *loaded = usable ? g_strdup(path) : bench_bring(process, path, library, error);
    if (loaded != NULL)
        preload(bench, process, loaded);
    return loaded != NULL;
}

/* Another machine may have an older C library or another processor, so remote.sh builds its own. */
bool bench_preload_probe(const Bench *bench, Process *process, GError **error)
{
    if (!bench->portable)
        return bench_preload(bench, process, "libunrace-probe.so", error);
    g_autofree char *source = g_build_filename(scratch_path(bench->scratch), "probe.c", NULL);
    g_autofree char *library = g_build_filename(scratch_path(bench->scratch), "probe.so", NULL);
    preload(bench, process, library);
    return scratch_write(source, probe_source, -1, 0600, error);
}
