/* One short script serves both here and elsewhere. The driver is asked through nvidia-smi, so that
 * none of its code is ever loaded into unrace. */
#include "engine/run/machine.h"

#include <string.h>

#include "engine/run/remote.h"
#include "engine/run/toolchain.h"

static const char INSPECT[] =
    "command -v nvcc >/dev/null && echo has-nvcc\n"
    "command -v compute-sanitizer >/dev/null && echo has-sanitizer\n"
    "case ${CUDA_VISIBLE_DEVICES-0} in '' | -* | NoDevFiles) exit ;; esac\n"
    "names=$(nvidia-smi --query-gpu=name --format=csv,noheader) && echo \"has-gpu $names\"\n";

static void read_answer(const Process *process, Machine *machine)
{
    g_autoptr(GString) answer = process_read(process, "output");
    const char *line = strstr(answer->str, "has-gpu ");
    const char *name = line != NULL ? line + strlen("has-gpu ") : "";
    g_autofree char *first = g_strndup(name, strcspn(name, "\n"));
    machine->gpu = *first != '\0' ? g_intern_string(first) : NULL;
    machine->has_nvcc = strstr(answer->str, "has-nvcc") != NULL;
    machine->has_sanitizer = strstr(answer->str, "has-sanitizer") != NULL;
}

bool machine_inspect(const Settings *settings, Machine *machine, Job *job, GError **error)
{
    const bool elsewhere = remote_is_set(settings);
    g_autofree char *driver_tool = g_find_program_in_path("nvidia-smi");
    *machine = (Machine){.has_nvcc = toolchain_program("nvcc") != NULL};
    if (elsewhere || driver_tool != NULL) {
        g_autoptr(Bench) bench = bench_new(settings, elsewhere, error);
        if (bench == NULL)
            return false;
        g_autoptr(Process) process = bench_process(bench, "looking for a GPU");
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        g_ptr_array_add(processes, process);
        process_add(process, "sh", "-c", INSPECT, NULL);
        process->time_limit = SETTINGS_TIME_LIMIT;
        if (!(elsewhere ? remote_run(bench, processes, NULL, NULL, job, error)
                        : process_run(process, job, error)))
            return false;
        read_answer(process, machine);
    }
    if (!elsewhere)
        machine->has_sanitizer = toolchain_program("compute-sanitizer") != NULL;
    return true;
}
