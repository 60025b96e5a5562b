/* One short script serves both here and elsewhere. The driver is asked through nvidia-smi, so that
 * none of its code is ever loaded into unrace. */
#include "engine/run/execute/machine.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/run/build/toolchain.h"
#include "engine/run/embed.h"
#include "engine/run/execute/remote.h"

EMBED_TEXT(machine_script, "engine/run/execute/machine.sh");

/* The interned rest of the line that starts with `key`; NULL if that is missing or empty. */
static const char *value_of(const GString *answer, const char *key)
{
    const char *line = strstr(answer->str, key);
    const char *value = line != NULL ? line + strlen(key) : "";
    g_autofree char *first = g_strndup(value, strcspn(value, "\n"));
    return *first != '\0' ? g_intern_string(first) : NULL;
}

/* Over ssh, a clone of this machine could pass for one that shares its files. */
static bool is_same_folder(const BuildFolder *build_folder, const char *theirs)
{
    struct stat about = {0};
    stat(build_folder->here, &about);
    g_autofree char *ours =
        g_strdup_printf("%ju %jd", (uintmax_t)about.st_ino, (intmax_t)about.st_mtime);
    return build_folder->settings->remote == NULL && g_strcmp0(ours, theirs) == 0;
}

static void read_answer(const BuildFolder *build_folder, const Process *process, Machine *machine)
{
    g_autoptr(GString) answer = process_read(process, "output");
    *machine = (Machine){
        .gpu = value_of(answer, "has-gpu "),
        .architecture = value_of(answer, "has-architecture "),
        .shares_files = is_same_folder(build_folder, value_of(answer, "has-folder ")),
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
        g_autoptr(BuildFolder) build_folder = build_folder_new(settings, machine, elsewhere, error);
        if (build_folder == NULL)
            return false;
        g_autoptr(Process) process = build_folder_process(build_folder, "looking for a GPU");
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        g_ptr_array_add(processes, process);
        g_autofree char *script = process_path(process, "machine.sh");
        process_add(process, "sh", script, build_folder_tool(build_folder, "compute-sanitizer"),
                    build_folder->here, NULL);
        process->time_limit = SETTINGS_TIME_LIMIT;
        if (!scratch_write(script, machine_script, -1, 0600, error) ||
            !(elsewhere ? remote_run(build_folder, processes, NULL, NULL, job, error)
                        : process_run(process, job, error)))
            return false;
        read_answer(build_folder, process, machine);
    }
    if (!elsewhere)
        machine->has_sanitizer = toolchain_program("compute-sanitizer") != NULL;
    return true;
}
