/* The subcommands that decide nothing, and so need no workspace: compare, run and doctor. */
#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/run/toolchain.h"
#include "engine/workspace/explain.h"
#include "engine/workspace/summary.h"
#include "src/subcommand.h"

static Examination *examine_file(const Start *start, Examiner *examiner, const Sources *sources,
                                 GError **error)
{
    return examine_version(examiner, sources, DEPTH_VERIFY, start->job, error);
}

/* The status is the new version's verdict: the old one is expected to have races. */
int subcommand_compare(const Start *start, GError **error)
{
    g_autoptr(Sources) old = sources_load((const char *[]){start->files[0], NULL}, error);
    g_autoptr(Sources) new =
        old ? sources_load((const char *[]){start->files[1], NULL}, error) : NULL;
    if (new == NULL)
        return STATUS_TROUBLE;
    g_autoptr(Examiner) examiner = examiner_new(&start->options->settings);
    g_autoptr(Examination) before = examine_file(start, examiner, old, error);
    g_autoptr(Examination) after = before ? examine_file(start, examiner, new, error) : NULL;
    g_autoptr(Comparison) comparison =
        after ? comparison_run(examiner, before, after, start->job, error) : NULL;
    if (comparison == NULL)
        return STATUS_TROUBLE;
    g_autoptr(Text) text = text_new();
    explain_comparison(text, comparison);
    FOR_EACH (const Finding, finding, after->findings) {
        text_add(text, STYLE_PLAIN, "\n");
        explain_finding(text, after, finding);
    }
    text_add(text, STYLE_PLAIN, "\n");
    explain_faults(text, after->sources, after->faults);
    explain_verdict(text, after);
    console_print(start->console, stdout, text);
    return verdict_status(after->verdict);
}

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
            unrace_fail(error, "--seed and --order steer the simulator; a GPU picks its own order");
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

static void add_fact(Text *text, const ToolFact *fact)
{
    enum {
        STATE_COLUMN = 11,
        DETAIL_COLUMN = 20
    };
    const Style style = fact->works ? STYLE_GOOD : fact->required ? STYLE_ERROR : STYLE_WARNING;
    text_add(text, STYLE_STRONG, "%s", fact->name);
    text_pad(text, STATE_COLUMN);
    text_add(text, style, "%s", fact->works ? "works" : "missing");
    text_pad(text, DETAIL_COLUMN);
    text_say(text, STYLE_PLAIN, "%s", fact->detail);
    if (fact->remedy != NULL) {
        text_pad(text, DETAIL_COLUMN);
        text_add(text, STYLE_NOTE, "help: ");
        text_say(text, STYLE_PLAIN, "%s", fact->remedy);
    }
}

int subcommand_doctor(const Start *start, GError **error)
{
    g_autoptr(GArray) facts = toolchain_survey(start->job);
    if (job_cancelled(start->job, error))
        return STATUS_TROUBLE;
    g_autoptr(Text) text = text_new();
    bool usable = true;
    FOR_EACH_VALUE (const ToolFact, fact, facts) {
        add_fact(text, fact);
        usable = usable && (fact->works || !fact->required);
    }
    text_say(text, usable ? STYLE_GOOD : STYLE_ERROR, "\n%s",
             usable ? "unrace can find and repair races here."
                    : "unrace cannot run programs here yet.");
    console_print(start->console, stdout, text);
    return usable ? STATUS_SUCCESS : STATUS_TROUBLE;
}
