/* An examination is three steps: run the detectors while another thread parses, have the hazards
 * diagnosed, and conclude (verdict.c). A project is parsed after its first build instead,
 * because only that shows its flags. */
#include "engine/verify/examine/examine.h"

#include <glib/gstdio.h>
#include <string.h>

#include "engine/diagnose/diagnose.h"
#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/report/sentences/examine.h"
#include "engine/run/launch/tokens.h"
#include "engine/run/readers/sanitizer.h"
#include "engine/verify/compare/difference.h"
#include "engine/verify/examine/architectures.h"
#include "engine/verify/examine/filtered.h"
#include "engine/verify/examine/inherited.h"
#include "engine/verify/examine/parse.h"
#include "engine/verify/examine/passes.h"
#include "engine/verify/examine/suggest.h"
#include "engine/verify/examine/verdict.h"
#include "engine/verify/search/moved.h"

enum {
    SLOW_EFFORT = 50 * 1000 * 1000 /* about a second on the simulator */
};

struct Examiner {
    const Settings *settings;
    SourceReader *reader;
    GMutex lock;
    Runner *runner;
    Outcome *reference; /* the reference command's, which is run once */
    char *suggestion;   /* the launch line that was last offered for a program with no main() */
    /* A new requirement is checked, previewed and searched from in the same amended version. */
    Examination *amended, *amended_from;
    ExaminerListener *listener;
    void *listener_data;
    GPtrArray *told; /* the lines on findings that glimpses have given; NULL outside examine() */
    char *capture;   /* the file of the latest captured launch */
    Examination *captured_from;
    unsigned captured_launch;
};

typedef struct {
    Examiner *examiner;
    const Sources *sources;
    const char *architecture;
    Program *program;
    GError *error;
    const Passes *passes;
} Parse;

static const struct {
    Depth depth; /* from which on it is run */
    RunRequest request;
} RUNS[] = {
    {DEPTH_CHECK, {.tool = TOOL_SIMULATOR, .order = ORDER_ROUND_ROBIN}},
    {DEPTH_CHECK, {.tool = TOOL_SIMULATOR, .order = ORDER_HIGHEST_FIRST}},
    {DEPTH_VERIFY, {.tool = TOOL_SIMULATOR, .order = ORDER_LOWEST_FIRST}},
    {DEPTH_VERIFY, {.tool = TOOL_SIMULATOR, .order = ORDER_RANDOM, .seed = 1}},
    {DEPTH_CHECK, {.tool = TOOL_FILTER}},
    {DEPTH_CHECK, {.tool = TOOL_RACECHECK}},
    {DEPTH_CHECK, {.tool = TOOL_RACECHECK_OPTIMISED}},
    {DEPTH_VERIFY, {.tool = TOOL_SYNCCHECK}},
    {DEPTH_VERIFY, {.tool = TOOL_GPU}},
    {DEPTH_VERIFY, {.tool = TOOL_TEST}},
};

enum {
    /* Beside the filter, racecheck and synccheck get a fifteenth of the time limit. */
    SANITIZER_SHARE = 15
};

Examiner *examiner_new(const Settings *settings)
{
    Examiner *examiner = g_new0(Examiner, 1);
    examiner->settings = settings;
    examiner->reader = source_reader_new(settings);
    g_mutex_init(&examiner->lock);
    return examiner;
}

void examiner_free(Examiner *examiner)
{
    g_clear_pointer(&examiner->runner, runner_free);
    g_clear_pointer(&examiner->reference, outcome_free);
    g_clear_pointer(&examiner->amended, examination_unref);
    g_clear_pointer(&examiner->amended_from, examination_unref);
    g_clear_pointer(&examiner->captured_from, examination_unref);
    g_free(examiner->capture);
    g_free(examiner->suggestion);
    source_reader_free(examiner->reader);
    g_mutex_clear(&examiner->lock);
    g_free(examiner);
}

void examiner_listen(Examiner *examiner, ExaminerListener *listener, void *data)
{
    examiner->listener = listener;
    examiner->listener_data = data;
}

const Settings *examiner_settings(const Examiner *examiner)
{
    return examiner->settings;
}

Runner *examiner_runner(Examiner *examiner, Job *job, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    if (examiner->runner == NULL)
        examiner->runner = runner_new(examiner->settings, job, error);
    return examiner->runner;
}

/* The kernel model of a version; the caller unrefs it. */
static Program *examiner_parse(Examiner *examiner, const Sources *sources, const char *architecture,
                               GError **error)
{
    return source_reader_parse(examiner->reader, sources, architecture, error);
}

Program *examiner_read(Examiner *examiner, const Sources *sources, Sources **files, Job *job,
                       GError **error)
{
    Runner *runner = examiner_runner(examiner, job, error);
    if (runner == NULL || (examiner->settings->build_command != NULL &&
                           !runner_builds(runner, sources, NULL, job, error)))
        return NULL;
    g_autofree char *build_log = runner_build_log(runner);
    if (build_log != NULL)
        source_reader_learn(examiner->reader, build_log);
    Program *program =
        examiner_parse(examiner, sources, runner_architecture(runner, sources), error);
    *files = program != NULL ? source_reader_users_files(sources, program) : NULL;
    return program;
}

/* Whether the program has kernels, and nothing that launches them. A lost brace hides main(). */
static bool needs_launch(const Examiner *examiner, const Program *program)
{
    if (examiner->settings->launch != NULL || examiner->settings->build_command != NULL ||
        program == NULL || program->has_main || program->signatures->len == 0)
        return false;
    g_autoptr(Lexed) lexed = lexed_new(sources_file(program->sources, 0)->text);
    return lexed->is_balanced || program->errors->len == 0;
}

char *examiner_suggest_launch(Examiner *examiner, const Sources *sources)
{
    g_autoptr(Program) program = examiner_parse(examiner, sources, NULL, NULL);
    if (!needs_launch(examiner, program))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    if (examiner->suggestion != NULL)
        return g_strdup(examiner->suggestion);
    g_autoptr(Job) job = job_new(NULL, NULL);
    g_autoptr(LaunchOffer) offer = suggest_launch(examiner->settings, program, job, NULL);
    return offer != NULL ? g_strdup(offer->line) : NULL;
}

/* A misspelt --kernel would otherwise check nothing, and find it clean. */
static bool kernels_exist(const Settings *settings, const Program *program, GError **error)
{
    for (char **name = settings->kernels; name != NULL && *name != NULL; name++)
        if (program_signature(program, *name) == NULL)
            return unrace_fail(error, SAY_NO_SUCH_KERNEL, *name);
    return true;
}

static Examination *examination_new(const Examiner *examiner, const Examination *baseline,
                                    const Sources *sources, const Program *program,
                                    GPtrArray *outcomes, GArray *requests, GError **error)
{
    g_autoptr(Examination) examination = g_atomic_rc_box_new0(Examination);
    examination->sources = source_reader_users_files(sources, program);
    examination->program = program_ref(program);
    examination->outcomes = g_ptr_array_ref(outcomes);
    examination->requests = g_array_ref(requests);
    examination->findings = g_ptr_array_new();
    examination->faults = g_ptr_array_new();
    examination->inherited = baseline != NULL
                                 ? inherited_take(baseline, examination->sources, outcomes)
                                 : g_ptr_array_new();
    examination->races = diagnose(program, outcomes, error);
    if (examination->races == NULL)
        return NULL;
    examination_conclude(examination, examiner->settings);
    return g_steal_pointer(&examination);
}

static bool applies(Tool tool, const Runner *runner, const Settings *settings,
                    const char *architecture)
{
    if (tool == TOOL_FILTER || tool == TOOL_GPU)
        return runner_uses_filter(runner, architecture);
    if (tool == TOOL_TEST)
        return settings->test_command != NULL;
    return tool == TOOL_SIMULATOR ? runner_uses_simulator(runner) : runner_uses_gpu(runner);
}

/* The program's own build runs the code of one architecture alone. */
static GArray *requests_for(Runner *runner, const Settings *settings, Depth depth,
                            const char *architecture, bool is_first)
{
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(RunRequest));
    for (gsize index = 0; index < G_N_ELEMENTS(RUNS); index++) {
        RunRequest request = RUNS[index].request;
        request.architecture = architecture;
        request.buffers = depth == DEPTH_VERIFY && (request.order == ORDER_LOWEST_FIRST ||
                                                    request.order == ORDER_HIGHEST_FIRST);
        const Tool tool = request.tool;
        if (RUNS[index].depth > depth || !applies(tool, runner, settings, architecture) ||
            !(is_first || tool == TOOL_SIMULATOR || tool == TOOL_FILTER ||
              !runner_uses_gpu(runner)))
            continue;
        g_autofree char *capture = tool == TOOL_FILTER ? runner_new_file(runner, "launch") : NULL;
        request.capture = g_intern_string(capture);
        if (runner_uses_filter(runner, architecture))
            request.budget_seconds =
                MAX(settings->time_limit, SETTINGS_TIME_LIMIT) / SANITIZER_SHARE;
        g_array_append_val(requests, request);
    }
    return requests;
}

static const Outcome *reference_outcome(Examiner *examiner, const Sources *sources, Job *job,
                                        GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    if (examiner->reference == NULL)
        examiner->reference = runner_run(examiner->runner, sources,
                                         &(RunRequest){.tool = TOOL_REFERENCE}, job, error);
    if (examiner->reference == NULL || examiner->reference->faults->len == 0)
        return examiner->reference;
    const Fault *fault = examiner->reference->faults->pdata[0];
    g_set_error_literal(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, fault->message);
    g_clear_pointer(&examiner->reference, outcome_free);
    return NULL;
}

static bool hold_to_reference(Examiner *examiner, const Sources *sources, const GArray *requests,
                              GPtrArray *outcomes, Job *job, GError **error)
{
    const Outcome *reference = reference_outcome(examiner, sources, job, error);
    bool is_compared = false;
    for (unsigned index = 0; reference != NULL && index < outcomes->len; index++) {
        Outcome *outcome = outcomes->pdata[index];
        if (!outcome_is_exact(outcome) ||
            g_array_index(requests, RunRequest, index).tool == TOOL_TEST)
            continue;
        g_autofree char *difference = difference_in_text(reference->output, outcome->output);
        is_compared = true;
        if (difference != NULL) {
            outcome_add_fault(outcome, FAULT_CHECK, SAY_NOT_THE_REFERENCE, difference);
            break;
        }
    }
    Outcome *first = outcomes->pdata[0];
    if (!is_compared && first->complete)
        outcome_add_fault(first, FAULT_CHECK, SAY_REFERENCE_UNCOMPARED);
    return reference != NULL;
}

static GPtrArray *run_detectors(Examiner *examiner, const Sources *sources, const GArray *requests,
                                Job *job, GError **error)
{
    Runner *runner = examiner->runner;
    g_autoptr(GPtrArray) outcomes = runner_run_all(
        runner, sources, &g_array_index(requests, RunRequest, 0), requests->len, job, error);
    if (outcomes == NULL)
        return NULL;
    g_autofree char *build_log = runner_build_log(runner);
    if (build_log != NULL)
        source_reader_learn(examiner->reader, build_log);
    return g_steal_pointer(&outcomes);
}

static void *parse_version(void *data)
{
    Parse *parse = data;
    Program *program =
        examiner_parse(parse->examiner, parse->sources, parse->architecture, &parse->error);
    g_atomic_pointer_set(&parse->program, program);
    return NULL;
}

/* Takes the outcome. */
static Examination *examination_of_run(const Examiner *examiner, const Sources *sources,
                                       const Program *program, Outcome *outcome, RunRequest request)
{
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(RunRequest));
    request.listener = NULL;
    g_ptr_array_add(outcomes, outcome);
    g_array_append_val(requests, request);
    return program != NULL
               ? examination_new(examiner, NULL, sources, program, outcomes, requests, NULL)
               : NULL;
}

/* Returns whether any is news. */
static bool tell_findings(const Examiner *examiner, const Examination *glimpse, Job *job)
{
    const unsigned before = examiner->told->len;
    FOR_EACH (const Finding, finding, glimpse->findings) {
        const Span at = finding->witness_spans[1];
        g_autofree char *key = g_strconcat(finding->variable, " ", finding->kernel, NULL);
        if (!finding_counts(finding) || at.file == NULL ||
            g_ptr_array_find(examiner->told, g_intern_string(key), NULL))
            continue;
        g_ptr_array_add(examiner->told, (char *)g_intern_string(key));
        g_autofree char *line = g_strdup_printf(SAY_FOUND_SO_FAR, sources_relative(at.file),
                                                at.line, finding->variable, finding->kernel);
        job_found(job, line);
    }
    return examiner->told->len > before;
}

/* One run cannot tell which of the hazards of a host that is astray are real. */
static void take_glimpse(Outcome *so_far, void *data)
{
    Parse *parse = data;
    const Passes *passes = parse->passes;
    const Examiner *examiner = parse->examiner;
    g_auto(JobScope) scope = job_enter(passes->job);
    g_autoptr(Patch) nothing = patch_new();
    so_far = so_far != NULL ? so_far
                            : moved_outcome(passes->outcomes->pdata[0], parse->sources, nothing);
    so_far->complete = false;
    for (unsigned index = so_far->hazards->len; so_far->lost.path && index-- > 0;)
        if (((const Hazard *)so_far->hazards->pdata[index])->launch >= so_far->lost.path_launch)
            g_ptr_array_remove_index(so_far->hazards, index);
    g_autoptr(Examination) glimpse =
        examination_of_run(examiner, parse->sources, g_atomic_pointer_get(&parse->program), so_far,
                           g_array_index(passes->requests, RunRequest, 0));
    if (glimpse == NULL || !tell_findings(examiner, glimpse, passes->job))
        return;
    glimpse->is_glimpse = true;
    g_free(glimpse->obstacle);
    glimpse->obstacle = g_strdup(SAY_CHECK_UNFINISHED);
    if (examiner->listener != NULL)
        examiner->listener(glimpse, passes->job, examiner->listener_data);
}

/* With no main() the build had to fail, and the compiler's words for that help nobody. */
static void explain_missing_main(Examiner *examiner, const Program *program, Job *job,
                                 GError **failure)
{
    g_clear_error(failure);
    g_autoptr(LaunchOffer) offer = suggest_launch(examiner->settings, program, job, failure);
    if (offer == NULL)
        return;
    g_autofree char *message = launch_offer_describe(offer, program);
    unrace_fail(failure, "%s", message);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    g_free(examiner->suggestion);
    examiner->suggestion = g_strdup(offer->line);
}

static Examination *conclude_passes(Examiner *examiner, const Passes *passes,
                                    const Program *program, GError **error)
{
    if (!passes_finish(passes, program, error) ||
        (passes->needs_values && examiner->settings->reference != NULL &&
         !hold_to_reference(examiner, passes->sources, passes->requests, passes->outcomes,
                            passes->job, error)))
        return NULL;
    g_array_index(passes->requests, RunRequest, 0).listener = NULL;
    return examination_new(examiner, passes->baseline, passes->sources, program, passes->outcomes,
                           passes->requests, error);
}

static Examination *examine_one(void *data, const Examination *baseline, const Sources *sources,
                                Depth depth, const char *architecture, bool is_first, Job *job,
                                GError **error)
{
    g_auto(JobScope) scope = job_enter(job);
    Examiner *examiner = data;
    Parse parse = {.examiner = examiner, .sources = sources, .architecture = architecture};
    const bool is_project = examiner->settings->build_command != NULL;
    GThread *parsing = is_project ? NULL : g_thread_new("parse", parse_version, &parse);
    g_autoptr(GArray) requests =
        requests_for(examiner->runner, examiner->settings, depth, architecture, is_first);
    filtered_prepare(baseline, requests);
    g_autoptr(GError) failure = NULL;
    Passes passes = {examiner->runner,      sources,  baseline,
                     depth == DEPTH_VERIFY, requests, .job = job};
    const RunListener listener = {take_glimpse, &parse};
    parse.passes = &passes;
    passes.listener = examiner->told != NULL && depth == DEPTH_CHECK ? &listener : NULL;
    passes_prepare(&passes);
    g_autoptr(GPtrArray) outcomes = passes.outcomes =
        run_detectors(examiner, sources, requests, job, &failure);
    if (parsing != NULL) {
        g_thread_join(parsing);
    } else if (outcomes != NULL) {
        if (architecture == NULL)
            parse.architecture = runner_architecture(examiner->runner, sources);
        FOR_EACH_VALUE (RunRequest, request, requests)
            request->architecture = parse.architecture;
        parse_version(&parse);
    }
    g_autoptr(Program) program = parse.program;
    g_autoptr(GError) parse_failure = parse.error;
    if (outcomes != NULL && program != NULL)
        return filtered_finish(&passes, program, error)
                   ? conclude_passes(examiner, &passes, program, error)
                   : NULL;
    if (g_error_matches(failure, UNRACE_ERROR, UNRACE_ERROR_BUILD) && program != NULL) {
        if (needs_launch(examiner, program))
            explain_missing_main(examiner, program, job, &failure);
        else if (examiner->settings->launch != NULL) {
            g_autofree char *message = failure->message;
            failure->message = suggest_headers(message, program);
        }
    }
    g_propagate_error(error, g_error_copy(failure != NULL ? failure : parse_failure));
    return NULL;
}

static Examination *examine_all(Examiner *examiner, const Examination *baseline,
                                const Sources *sources, Depth depth, Job *job, GError **error)
{
    Runner *runner = examiner_runner(examiner, job, error);
    return runner != NULL ? architectures_examine(examine_one, examiner, runner, baseline, sources,
                                                  depth, job, error)
                          : NULL;
}

Examination *examine_version(Examiner *examiner, const Sources *sources, Depth depth, Job *job,
                             GError **error)
{
    return examine_all(examiner, NULL, sources, depth, job, error);
}

Examination *examine_repaired(Examiner *examiner, const Examination *baseline,
                              const Sources *sources, Job *job, GError **error)
{
    return examine_all(examiner, baseline, sources, DEPTH_VERIFY, job, error);
}

static Examination *examine_log(Examiner *examiner, const Sources *sources, Job *job,
                                GError **error)
{
    job_progress(job, SAY_READING_REPORT);
    Outcome *outcome = sanitizer_load(examiner->settings->log, error);
    if (outcome == NULL)
        return NULL;
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(RunRequest));
    g_ptr_array_add(outcomes, outcome);
    g_autoptr(Program) program = examiner_parse(examiner, sources, NULL, error);
    return program != NULL
               ? examination_new(examiner, NULL, sources, program, outcomes, requests, error)
               : NULL;
}

Examination *examine(Examiner *examiner, const Sources *sources, Job *job, GError **error)
{
    examiner->told = g_ptr_array_new();
    g_autoptr(Examination) examination =
        examiner->settings->log != NULL
            ? examine_log(examiner, sources, job, error)
            : examine_version(examiner, sources, DEPTH_CHECK, job, error);
    g_clear_pointer(&examiner->told, g_ptr_array_unref);
    if (examination == NULL || !kernels_exist(examiner->settings, examination->program, error))
        return NULL;
    return g_steal_pointer(&examination);
}

/* After an earlier race, a repaired version may give the launch other data. */
static bool is_worth_capturing(const Examination *version, const Hazard *hazard)
{
    bool is_slow = false;
    FOR_EACH (const Outcome, outcome, version->outcomes) {
        is_slow |= outcome->lost.effort > SLOW_EFFORT;
        FOR_EACH (const Hazard, other, outcome->hazards)
            if (other->launch < hazard->launch)
                return false;
    }
    return is_slow && hazard->detector == DETECTOR_SIMULATOR && !(hazard->reach & REACH_LAUNCHES);
}

/* The caller frees the path. */
static char *capture_of(Examiner *examiner, const Examination *version, unsigned launch, Job *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    if (examiner->captured_from != version || examiner->captured_launch != launch) {
        if (examiner->capture != NULL)
            g_unlink(examiner->capture);
        g_free(examiner->capture);
        g_clear_pointer(&examiner->captured_from, examination_unref);
        examiner->captured_from = examination_ref(version);
        RunRequest request = examination_request(version, ORDER_ROUND_ROBIN);
        request.capture = examiner->capture = runner_new_file(examiner->runner, "launch");
        request.captured_launch = examiner->captured_launch = launch;
        request.ends_at_capture = true;
        g_autoptr(Outcome) outcome =
            runner_run(examiner->runner, version->sources, &request, job, NULL);
    }
    return g_strdup(examiner->capture);
}

Examination *examine_replayed(Examiner *examiner, const Examination *version, const Hazard *hazard,
                              const Sources *sources, Job *job)
{
    if (!is_worth_capturing(version, hazard))
        return NULL;
    g_autofree char *capture = capture_of(examiner, version, hazard->launch, job);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(Index3));
    for (int side = 0; side < 2; side++)
        g_array_append_val(blocks, hazard->sides[side].by.block);
    const RunRequest plain = examination_request(version, ORDER_ROUND_ROBIN);
    RunRequest request = plain;
    request.replay = capture;
    request.blocks = blocks;
    g_autoptr(Outcome) outcome = runner_run(examiner->runner, sources, &request, job, NULL);
    if (outcome == NULL || !outcome->complete || outcome->hazards->len + outcome->faults->len == 0)
        return NULL;
    g_autoptr(Program) program = examiner_parse(examiner, sources, plain.architecture, NULL);
    return examination_of_run(examiner, sources, program, g_steal_pointer(&outcome), plain);
}

static Examination *recall_amended(Examiner *examiner, const Examination *before,
                                   const Sources *amended)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    return examiner->amended_from == before && sources_equal(examiner->amended->sources, amended)
               ? examination_ref(examiner->amended)
               : NULL;
}

static void remember_amended(Examiner *examiner, const Examination *before,
                             const Examination *amended)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&examiner->lock);
    g_clear_pointer(&examiner->amended, examination_unref);
    g_clear_pointer(&examiner->amended_from, examination_unref);
    examiner->amended = examination_ref(amended);
    examiner->amended_from = examination_ref(before);
}

Examination *examine_amended(Examiner *examiner, const Examination *before, const Patch *patch,
                             GError **error)
{
    g_autoptr(Sources) amended = patch_apply(patch, before->sources);
    if (amended == NULL) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, SAY_EDITS_OVERLAP);
        return NULL;
    }
    Examination *examination = recall_amended(examiner, before, amended);
    if (examination != NULL)
        return examination;
    const char *architecture = before->requests->len > 0
                                   ? g_array_index(before->requests, RunRequest, 0).architecture
                                   : NULL;
    g_autoptr(Program) program = examiner_parse(examiner, amended, architecture, error);
    if (program == NULL)
        return NULL;
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    FOR_EACH (const Outcome, outcome, before->outcomes)
        g_ptr_array_add(outcomes, moved_outcome(outcome, before->sources, patch));
    examination =
        examination_new(examiner, NULL, amended, program, outcomes, before->requests, error);
    if (examination != NULL)
        remember_amended(examiner, before, examination);
    return examination;
}
