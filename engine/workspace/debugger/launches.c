/* The program is run from its start each time, unchecked, and cut off once it has got far enough.
 * Each run in a row captures twice as many launches as the one before, so that a breakpoint whose
 * condition first holds in the thousandth launch costs ten runs. */
#include "engine/workspace/debugger/launches.h"

#include <glib/gstdio.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/model/names.h"
#include "engine/report/sentences/debugger.h"
#include "engine/sim/capture/format.h"

void found_launch_free(FoundLaunch *launch)
{
    if (launch->capture != NULL)
        g_unlink(launch->capture);
    g_free(launch->capture);
    g_free(launch);
}

void launches_clear(Launches *launches)
{
    g_queue_clear_full(&launches->ahead, (GDestroyNotify)found_launch_free);
    g_clear_pointer(&launches->ending, outcome_free);
    g_free(launches->kernels);
    *launches = (Launches){0};
}

static const char *kernel_of(const char *capture)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(capture, FALSE, NULL);
    const gsize size = file != NULL ? g_mapped_file_get_length(file) : 0;
    const gsize start = sizeof(CaptureHeader) + sizeof(CapturePart);
    if (size < start)
        return NULL;
    const char *bytes = g_mapped_file_get_contents(file);
    const CapturePart *part = (const void *)(bytes + sizeof(CaptureHeader));
    g_autofree char *name = g_strndup(bytes + start, MIN(part->length, size - start));
    return names_plain(name);
}

static int compare_launches(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return (int)((const FoundLaunch *)a)->number - (int)((const FoundLaunch *)b)->number;
}

static FoundLaunch *note_launch(Launches *launches, unsigned number)
{
    for (const GList *link = launches->ahead.head; link != NULL; link = link->next)
        if (((FoundLaunch *)link->data)->number == number)
            return link->data;
    FoundLaunch *launch = g_memdup2(&(FoundLaunch){.number = number}, sizeof *launch);
    g_queue_insert_sorted(&launches->ahead, launch, compare_launches, NULL);
    return launch;
}

static void note_captures(Launches *launches, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;)
        if (strchr(name, '-') != NULL) {
            FoundLaunch *launch =
                note_launch(launches, g_ascii_strtoull(strchr(name, '-') + 1, NULL, 10));
            launch->capture = g_build_filename(folder, name, NULL);
            launch->kernel = kernel_of(launch->capture);
        }
}

static bool run_ahead(Launches *launches, Runner *runner, const Sources *sources, Job *job,
                      GError **error)
{
    g_autofree char *path = runner_new_file(runner, "launch"), *latest = NULL;
    g_autofree char *sought = g_strdup_printf("%u,%s", launches->batch, launches->kernels);
    const RunRequest request = {
        .capture = path, .captured_launch = launches->first, .sought = sought};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Outcome) outcome = runner_run(runner, sources, &request, job, &failure);
    const bool is_cut_short = outcome != NULL
                                  ? outcome->is_out_of_time
                                  : g_error_matches(failure, UNRACE_ERROR, UNRACE_ERROR_CANCELLED);
    const bool has_latest = g_file_get_contents(path, &latest, NULL, NULL) && *latest != '\0';
    if (outcome == NULL && !(is_cut_short && has_latest)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (is_cut_short && !has_latest)
        return unrace_fail(error, SAY_DEBUG_HOST_RUNS);
    note_captures(launches, path);
    if (is_cut_short) {
        note_launch(launches, g_ascii_strtoull(latest, NULL, 10))->is_cut_short = true;
        job_resume(job);
        return true;
    }
    FOR_EACH (const Fault, fault, outcome->faults)
        if (fault->has_thread && fault->kind != FAULT_UNSET && fault->launch >= launches->first)
            note_launch(launches, fault->launch);
    launches->ending = outcome->is_cut_off ? NULL : g_steal_pointer(&outcome);
    return true;
}

FoundLaunch *launches_next(Launches *launches, Runner *runner, const Sources *sources,
                           const char *kernels, unsigned first, Job *job, GError **error)
{
    const bool goes_on = launches->first == first && g_strcmp0(launches->kernels, kernels) == 0;
    if (!goes_on || (launches->ahead.length == 0 && launches->ending == NULL)) {
        const unsigned batch = goes_on ? 2 * launches->batch : 1;
        launches_clear(launches);
        *launches =
            (Launches){.kernels = g_strdup(kernels), .first = first, .batch = MAX(batch, 1)};
        if (!run_ahead(launches, runner, sources, job, error))
            return NULL;
    }
    FoundLaunch *launch = g_queue_pop_head(&launches->ahead);
    if (launch == NULL && launches->ending == NULL)
        unrace_fail(error, SAY_DEBUG_LOST);
    if (launch == NULL)
        return NULL;
    launches->first = launch->number + 1;
    if (launch->capture != NULL)
        return launch;
    Launches own = {0};
    FoundLaunch *again =
        launches_next(&own, runner, sources, LAUNCHES_ANY, launch->number, job, error);
    if (again != NULL)
        again->is_cut_short = launch->is_cut_short;
    else if (own.ending != NULL)
        unrace_fail(error, SAY_DEBUG_LOST);
    found_launch_free(launch);
    launches_clear(&own);
    return again;
}
