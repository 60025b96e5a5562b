/* A guess is built once, and run with ever longer buffers until no access strays. Races do not
 * count against it: they may be what the user is looking for. */
#include "engine/verify/examine/suggest.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/report/sentences/examine.h"
#include "engine/run/build/includes.h"
#include "engine/run/runner.h"
#include "engine/verify/examine/examination.h"
#include "engine/verify/examine/guess.h"

enum {
    SHORTEST = 128,
    SECOND_AT_MOST = 1 << 12,
    LONGEST = 1 << 22,
    GROWTH = 4,
    MOST_KERNELS = 3,
    TRIAL_SECONDS = 20,
};

typedef struct {
    Settings settings; /* the runner's, whose line and arguments change */
    Runner *runner;
    const Program *program;
    const Flags *flags;
    Job *job;
} Trial;

typedef enum {
    RESULT_RAN,
    RESULT_STRAYED, /* longer buffers may help */
    RESULT_FAILED,
    RESULT_UNBUILT, /* so will the kernel's other guesses be */
    RESULT_ERROR,
} Result;

void launch_offer_free(LaunchOffer *offer)
{
    g_free(offer->line);
    g_free(offer->trouble);
    g_free(offer);
}

/* Sets the offer to the guess with that length. */
static Result run_guess(Trial *trial, const Guess *guess, unsigned length, LaunchOffer *offer,
                        GError **error)
{
    g_autofree char *number = g_strdup_printf("%u", length);
    GString *line = g_string_new(guess->line);
    g_string_replace(line, GUESS_LENGTH, number, 0);
    g_free(offer->line);
    offer->line = g_string_free(line, FALSE);
    g_clear_pointer(&offer->trouble, g_free);
    trial->settings.launch = guess->line;
    trial->settings.arguments[0] = number;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Outcome) outcome =
        runner_run(trial->runner, trial->program->sources, &(RunRequest){.tool = TOOL_SIMULATOR},
                   trial->job, &failure);
    if (outcome == NULL && failure->code != UNRACE_ERROR_BUILD &&
        failure->code != UNRACE_ERROR_INPUT) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return RESULT_ERROR;
    }
    if (outcome == NULL) {
        GString *trouble = g_string_new(failure->message);
        g_string_replace(trouble, GUESS_LENGTH, number, 0);
        offer->trouble = g_string_free(trouble, FALSE);
        return strstr(offer->trouble, "static assertion") != NULL ||
                       strstr(offer->trouble, offer->line) != NULL
                   ? RESULT_FAILED
                   : RESULT_UNBUILT;
    }
    if (outcome->faults->len == 0 && outcome->complete && outcome->exit_status == 0)
        return RESULT_RAN;
    offer->trouble = outcome->faults->len > 0
                         ? examination_describe_fault(outcome->faults->pdata[0])
                         : g_strchomp(g_strdup(outcome->errors->str));
    return outcome_find_fault(outcome, FAULT_UNSUPPORTED) != NULL  ? RESULT_UNBUILT
           : outcome_find_fault(outcome, FAULT_BAD_ACCESS) != NULL ? RESULT_STRAYED
                                                                   : RESULT_FAILED;
}

static Result try_guess(Trial *trial, const Guess *guess, LaunchOffer *offer, GError **error)
{
    Result result = run_guess(trial, guess, SHORTEST, offer, error);
    for (unsigned length = MAX(MIN(guess->size * guess->size, SECOND_AT_MOST), SHORTEST * 2);
         result == RESULT_STRAYED && length <= LONGEST; length *= GROWTH) {
        g_autofree char *before = g_strdup(offer->trouble);
        result = run_guess(trial, guess, length, offer, error);
        if (g_strcmp0(before, offer->trouble) == 0)
            break;
    }
    return result;
}

/* For the kernel: the first guess that runs, or else the first of all. NULL after an error. */
static LaunchOffer *try_kernel(Trial *trial, const Signature *kernel, GError **error)
{
    job_progress(trial->job, SAY_SEEKING_LAUNCH, kernel->name);
    g_autoptr(GArray) guesses = guess_launches(trial->program, trial->flags, kernel);
    g_autoptr(LaunchOffer) first = NULL;
    FOR_EACH_VALUE (const Guess, guess, guesses) {
        g_autoptr(LaunchOffer) offer = g_new0(LaunchOffer, 1);
        offer->kernel = kernel;
        const Result result = try_guess(trial, guess, offer, error);
        if (result == RESULT_RAN || result == RESULT_ERROR)
            return result == RESULT_RAN ? g_steal_pointer(&offer) : NULL;
        if (first == NULL)
            first = g_steal_pointer(&offer);
        if (result == RESULT_UNBUILT)
            break;
    }
    return g_steal_pointer(&first);
}

/* One line that launches each of them. */
static LaunchOffer *try_chosen(Trial *trial, char **names, GError **error)
{
    g_autoptr(LaunchOffer) all = g_new0(LaunchOffer, 1);
    for (; *names != NULL; names++) {
        const Signature *kernel = program_signature(trial->program, *names);
        if (kernel == NULL) {
            unrace_fail(error, SAY_NO_SUCH_KERNEL, *names);
            return NULL;
        }
        g_autoptr(LaunchOffer) offer = try_kernel(trial, kernel, error);
        if (offer == NULL)
            return NULL;
        g_autofree char *before = all->line;
        all->line =
            before != NULL ? g_strconcat(before, "; ", offer->line, NULL) : g_strdup(offer->line);
        if (all->trouble == NULL)
            all->trouble = g_steal_pointer(&offer->trouble);
    }
    return g_steal_pointer(&all);
}

/* The kernels of the first file go before those of its headers. */
static LaunchOffer *try_first(Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    const char *path = sources_file(trial->program->sources, 0)->path;
    unsigned own = 0;
    FOR_EACH (Signature, kernel, trial->program->signatures)
        g_ptr_array_insert(kernels, kernel->span.file == path ? (int)own++ : -1, kernel);
    g_ptr_array_set_size(kernels, (int)MIN(own > 0 ? own : kernels->len, MOST_KERNELS));
    g_autoptr(LaunchOffer) first = NULL;
    FOR_EACH (const Signature, kernel, kernels) {
        g_autoptr(LaunchOffer) offer = try_kernel(trial, kernel, error);
        if (offer == NULL || offer->trouble == NULL)
            return g_steal_pointer(&offer);
        if (first == NULL)
            first = g_steal_pointer(&offer);
    }
    return g_steal_pointer(&first);
}

LaunchOffer *suggest_launch(const Settings *settings, const Program *program, Job *job,
                            GError **error)
{
    Trial trial = {
        .settings = {.device = DEVICE_CPU,
                     .include_dirs = settings->include_dirs,
                     .defines = settings->defines,
                     .nvcc_flags = settings->nvcc_flags,
                     .database = settings->database,
                     .arguments = (char *[]){NULL, NULL},
                     .time_limit = settings->time_limit > 0 ? settings->time_limit : TRIAL_SECONDS},
        .program = program,
        .job = job};
    g_autoptr(Flags) flags = flags_gather(settings, program->sources, error);
    g_autoptr(Runner) runner = flags != NULL ? runner_new(&trial.settings, job, error) : NULL;
    if (runner == NULL)
        return NULL;
    trial.runner = runner;
    trial.flags = flags;
    return settings->kernels != NULL && settings->kernels[0] != NULL
               ? try_chosen(&trial, settings->kernels, error)
               : try_first(&trial, error);
}

char *suggest_headers(const char *failure, const Program *program)
{
    GString *text = g_string_new(failure);
    g_auto(GStrv) absent = program_absent_headers(program);
    g_autofree char *names = g_strjoinv(", ", absent), *options = includes_options_for(absent);
    if (*absent != NULL)
        g_string_append_printf(text, "\n" SAY_HEADERS_ABSENT, names);
    if (*options != '\0')
        g_string_append_printf(text, " " SAY_HEADERS_NEARBY, options);
    return g_string_free(text, FALSE);
}

char *launch_offer_describe(const LaunchOffer *offer, const Program *program)
{
    g_autofree char *quoted = g_shell_quote(offer->line);
    GString *text = g_string_new(NULL);
    g_string_printf(text, SAY_LAUNCH_OFFER,
                    sources_relative(sources_file(program->sources, 0)->path), quoted);
    if (offer->trouble != NULL) {
        g_autofree char *trouble = suggest_headers(offer->trouble, program);
        g_string_append_printf(text, SAY_LAUNCH_TROUBLE, trouble);
    }
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (const Signature, kernel, program->signatures)
        if (offer->kernel != NULL && kernel->name != offer->kernel->name &&
            !g_ptr_array_find(others, kernel->name, NULL))
            g_ptr_array_add(others, (char *)kernel->name);
    g_ptr_array_add(others, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)others->pdata);
    if (*names != '\0')
        g_string_append_printf(text, SAY_LAUNCH_OTHERS, names);
    return g_string_free(text, FALSE);
}
