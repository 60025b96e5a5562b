/* `unrace run`: the program's own output and exit status, with or without a GPU. */
#include "engine/model/error.h"
#include "engine/report/sentences/command_line.h"
#include "engine/report/summary.h"
#include "src/subcommand.h"

/* Whether it was unrace that ended the run, so that the status is not the program's own. */
static bool was_stopped(const Outcome *outcome)
{
    return outcome_find_fault(outcome, FAULT_UNSUPPORTED) != NULL ||
           outcome_find_fault(outcome, FAULT_LIMIT) != NULL ||
           outcome_find_fault(outcome, FAULT_DEADLOCK) != NULL;
}

int subcommand_run(const Start *start, GError **error)
{
    const Options *options = start->options;
    Settings settings = options->settings;
    if (options_given(options, "seed") || options_given(options, "order")) {
        if (settings.device == DEVICE_GPU) {
            unrace_fail(error, SAY_CLI_ORDER_ON_GPU);
            return STATUS_TROUBLE;
        }
        settings.device = DEVICE_CPU;
    }
    start->console->quiet = true; /* the terminal is the program's */
    g_autoptr(Sources) sources = sources_load(start->files, error);
    g_autoptr(Runner) runner = sources ? runner_new(&settings, start->job, error) : NULL;
    if (runner == NULL)
        return STATUS_TROUBLE;
    const RunRequest request = {.tool = runner_uses_gpu(runner) ? TOOL_GPU : TOOL_SIMULATOR,
                                .order = options->order,
                                .seed = options->seed,
                                .pass_through = true};
    g_autoptr(Outcome) outcome = runner_run(runner, sources, &request, start->job, error);
    if (outcome == NULL)
        return STATUS_TROUBLE;
    g_autoptr(Text) text = text_new();
    explain_faults(text, sources, outcome->faults);
    console_print(start->console, stderr, text);
    return was_stopped(outcome) ? STATUS_TROUBLE : outcome->exit_status;
}
