/* Measures both versions alike, one after the other so that they never share the GPU. */
#include "engine/verify/compare/comparison.h"

#include "engine/model/each.h"
#include "engine/report/sentences/compare.h"
#include "engine/verify/compare/rows.h"

/* The first of the probe's runs only warms the GPU up. */
static const RunRequest PROBE_RUNS[] = {
    {.tool = TOOL_PROBE},
    {.tool = TOOL_PROBE, .buffers = true},
    {.tool = TOOL_PROBE, .buffers = true},
    {.tool = TOOL_PROBE, .buffers = true},
    {.tool = TOOL_PROBE},
    {.tool = TOOL_PROBE},
    {.tool = TOOL_COUNTERS},
};

static const RunRequest SIMULATOR_RUNS[] = {
    {.tool = TOOL_SIMULATOR, .order = ORDER_ROUND_ROBIN, .buffers = true},
    {.tool = TOOL_SIMULATOR, .order = ORDER_LOWEST_FIRST, .buffers = true},
    {.tool = TOOL_SIMULATOR, .order = ORDER_HIGHEST_FIRST, .buffers = true},
    {.tool = TOOL_SIMULATOR, .order = ORDER_RANDOM, .seed = 1, .buffers = true},
};

static void row_clear(ComparisonRow *row)
{
    g_free(row->label);
    g_free(row->before);
    g_free(row->after);
    g_free(row->note);
}

static Comparison *comparison_new(void)
{
    Comparison *comparison = g_atomic_rc_box_new0(Comparison);
    comparison->rows = g_array_new(FALSE, FALSE, sizeof(ComparisonRow));
    g_array_set_clear_func(comparison->rows, (GDestroyNotify)row_clear);
    comparison->remarks = g_ptr_array_new_with_free_func(g_free);
    return comparison;
}

static void comparison_clear(Comparison *comparison)
{
    g_array_unref(comparison->rows);
    g_ptr_array_unref(comparison->remarks);
    g_free(comparison->verdict);
}

Comparison *comparison_ref(const Comparison *comparison)
{
    return g_atomic_rc_box_acquire((Comparison *)comparison);
}

void comparison_unref(Comparison *comparison)
{
    g_atomic_rc_box_release_full(comparison, (GDestroyNotify)comparison_clear);
}

static char *one_line(char *text)
{
    return text != NULL ? g_strdelimit(text, "\r\n\t", ' ') : NULL;
}

ComparisonRow *comparison_add_row(Comparison *comparison, const char *label, char *before,
                                  char *after, char *note, Change change)
{
    const ComparisonRow row = {g_strdup(label), one_line(before), one_line(after),
                               one_line(note),  change,           {0}};
    g_array_append_val(comparison->rows, row);
    return &g_array_index(comparison->rows, ComparisonRow, comparison->rows->len - 1);
}

void comparison_remark(Comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(comparison->remarks, one_line(g_strdup_vprintf(format, arguments)));
    va_end(arguments);
}

Change comparison_change(double before, double after)
{
    if (before == after)
        return CHANGE_NONE;
    return after < before ? CHANGE_BETTER : CHANGE_WORSE;
}

/* The user's own checks are run only at DEPTH_VERIFY, which has more runs than DEPTH_CHECK's. */
static bool shows_enough(const Examination *examination, const Settings *settings)
{
    bool verified = false;
    FOR_EACH_VALUE (const RunRequest, request, examination->requests)
        verified |= request->tool == TOOL_SYNCCHECK || request->order == ORDER_RANDOM;
    const bool has_checks = settings->test_command != NULL || settings->reference != NULL;
    return has_checks ? verified : examination->requests->len > 0;
}

static bool measure(Examiner *examiner, Runner *runner, const Examination *examination, Side *side,
                    Job *job, GError **error)
{
    const Settings *settings = examiner_settings(examiner);
    side->examination =
        shows_enough(examination, settings)
            ? examination_ref(examination)
            : examine_version(examiner, examination->sources, DEPTH_VERIFY, job, error);
    if (side->examination == NULL)
        return false;
    if (!runner_uses_gpu(runner)) {
        side->runs = runner_run_all(runner, examination->sources, SIMULATOR_RUNS,
                                    G_N_ELEMENTS(SIMULATOR_RUNS), job, error);
        return side->runs != NULL;
    }
    side->runs = runner_run_all(runner, examination->sources, PROBE_RUNS,
                                G_N_ELEMENTS(PROBE_RUNS) - !settings->counters, job, error);
    if (side->runs == NULL)
        return false;
    g_ptr_array_remove_index(side->runs, 0);
    if (settings->counters)
        side->counters = g_ptr_array_steal_index(side->runs, side->runs->len - 1);
    return true;
}

static void side_clear(Side *side)
{
    g_clear_pointer(&side->examination, examination_unref);
    g_clear_pointer(&side->runs, g_ptr_array_unref);
    g_clear_pointer(&side->counters, outcome_free);
}

static Comparison *tabulate(const Side sides[2], const Settings *settings, bool on_gpu)
{
    Comparison *comparison = comparison_new();
    comparison->is_timed = on_gpu;
    comparison_add_results(comparison, sides, settings);
    comparison_add_costs(comparison, sides, on_gpu);
    if (settings->counters && !on_gpu)
        comparison_remark(comparison, SAY_COUNTERS_NEED_GPU);
    comparison_remark(comparison, "%s", sides[1].examination->coverage);
    return comparison;
}

Comparison *comparison_run(Examiner *examiner, const Examination *before, const Examination *after,
                           Job *job, GError **error)
{
    Runner *runner = examiner_runner(examiner, job, error);
    Side sides[2] = {0};
    Comparison *comparison = NULL;
    if (runner != NULL && measure(examiner, runner, before, &sides[0], job, error) &&
        measure(examiner, runner, after, &sides[1], job, error))
        comparison = tabulate(sides, examiner_settings(examiner), runner_uses_gpu(runner));
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return comparison;
}
