/* One short script serves both here and elsewhere. The driver is asked through nvidia-smi, so that
 * none of its code is ever loaded into unrace. */
#include "engine/run/machine.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/run/embed.h"
#include "engine/run/remote.h"
#include "engine/run/toolchain.h"

EMBED_TEXT(machine_script, "engine/run/machine.sh");

/* The interned rest of the line that starts with `key`; NULL if that is missing or empty. */
static const char *value_of(const GString *answer, const char *key)
{
    const char *line = strstr(answer->str, key);
    const char *value = line != NULL ? line + strlen(key) : "";
    g_autofree char *first = g_strndup(value, strcspn(value, "\n"));
    return *first != '\0' ? g_intern_string(first) : NULL;
}

/* Over ssh, a clone of this machine could pass for one that shares its files. */
static bool is_same_folder(const Bench *bench, const char *theirs)
{
    struct stat about = {0};
    stat(bench->here, &about);
    g_autofree char *ours =
        g_strdup_printf("%ju %jd", (uintmax_t)about.st_ino, (intmax_t)about.st_mtime);
    return bench->settings->remote == NULL && g_strcmp0(ours, theirs) == 0;
}

static void read_answer(const Bench *bench, const Process *process, Machine *machine)
{
    g_autoptr(GString) answer = process_read(process, "output");
    *machine = (Machine){
        .gpu = value_of(answer, "has-gpu "),
        .architecture = value_of(answer, "has-architecture "),
        .shares_files = is_same_folder(bench, value_of(answer, "has-folder ")),
        .has_nvcc = strstr(answer->str, "has-nvcc") != NULL,
        .has_sanitizer = strstr(answer->str, "has-sanitizer") != NULL,
        .has_strip_paths = strstr(answer->str, "--strip-paths") != NULL,
        .has_kernel_name = strstr(answer->str, "--kernel-name") != NULL,
        .injection_path = value_of(answer, "has-injection-path "),
    };
}

bool machine_inspect(const Settings *settings, Machine *machine, Job *job, GError **error)
{
    const bool elsewhere = remote_is_set(settings);
    g_autofree char *driver_tool = g_find_program_in_path("nvidia-smi");
    *machine = (Machine){.has_nvcc = toolchain_program("nvcc") != NULL};
    if (elsewhere || driver_tool != NULL) {
        g_autoptr(Bench) bench = bench_new(settings, machine, elsewhere, error);
        if (bench == NULL)
            return false;
        g_autoptr(Process) process = bench_process(bench, "looking for a GPU");
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        g_ptr_array_add(processes, process);
        g_autofree char *script = process_path(process, "machine.sh");
        process_add(process, "sh", script, bench_tool(bench, "compute-sanitizer"), bench->here,
                    NULL);
        process->time_limit = SETTINGS_TIME_LIMIT;
        if (!scratch_write(script, machine_script, -1, 0600, error) ||
            !(elsewhere ? remote_run(bench, processes, NULL, NULL, job, error)
                        : process_run(process, job, error)))
            return false;
        read_answer(bench, process, machine);
    }
    if (!elsewhere)
        machine->has_sanitizer = toolchain_program("compute-sanitizer") != NULL;
    return true;
}
