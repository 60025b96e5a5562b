/* A guess is built once, and run with ever longer buffers until no access strays. Races do not
 * count against it: they may be what the user is looking for. */
#include "engine/verify/examine/suggest.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/verify/examine/guess.h"
#include "engine/verify/examine/verdict.h"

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
    const Sources *sources;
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
    g_autoptr(Outcome) outcome = runner_run(
        trial->runner, trial->sources, &(RunRequest){.tool = TOOL_SIMULATOR}, trial->job, &failure);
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

/* Signatures: the chosen ones, or else all, those of the first file before those of its headers. */
static GPtrArray *kernels_to_try(const Settings *settings, const Program *program)
{
    GPtrArray *kernels = g_ptr_array_new();
    for (char **name = settings->kernels; name != NULL && *name != NULL; name++)
        if (program_signature(program, *name) != NULL)
            g_ptr_array_add(kernels, (Signature *)program_signature(program, *name));
    if (kernels->len > 0)
        return kernels;
    unsigned own = 0;
    FOR_EACH (Signature, kernel, program->signatures)
        g_ptr_array_insert(
            kernels, kernel->span.file == sources_file(program->sources, 0)->path ? (int)own++ : -1,
            kernel);
    g_ptr_array_set_size(kernels, (int)MIN(own > 0 ? own : kernels->len, MOST_KERNELS));
    return kernels;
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
        .sources = program->sources,
        .job = job};
    g_autoptr(Flags) flags = flags_gather(settings, program->sources, error);
    g_autoptr(Runner) runner = flags != NULL ? runner_new(&trial.settings, job, error) : NULL;
    if (runner == NULL)
        return NULL;
    trial.runner = runner;
    g_autoptr(GPtrArray) kernels = kernels_to_try(settings, program);
    g_autoptr(LaunchOffer) first = NULL;
    FOR_EACH (const Signature, kernel, kernels) {
        job_progress(job, "looking for a way to launch %s", kernel->name);
        g_autoptr(GArray) guesses = guess_launches(program, flags, kernel);
        FOR_EACH_VALUE (const Guess, guess, guesses) {
            g_autoptr(LaunchOffer) offer = g_new0(LaunchOffer, 1);
            offer->kernel = kernel;
            const Result result = try_guess(&trial, guess, offer, error);
            if (result == RESULT_RAN || result == RESULT_ERROR)
                return result == RESULT_RAN ? g_steal_pointer(&offer) : NULL;
            if (first == NULL)
                first = g_steal_pointer(&offer);
            if (result == RESULT_UNBUILT)
                break;
        }
    }
    return g_steal_pointer(&first);
}

char *launch_offer_describe(const LaunchOffer *offer, const Program *program)
{
    g_autofree char *name = g_path_get_basename(sources_file(program->sources, 0)->path);
    g_autofree char *quoted = g_shell_quote(offer->line);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "%s has no main(); say how to launch its kernel, for example:\n  --launch %s",
                    name, quoted);
    if (offer->trouble != NULL)
        g_string_append_printf(text, "\nNo line that unrace tried would run. With this one: %s",
                               offer->trouble);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (const Signature, kernel, program->signatures)
        if (kernel->name != offer->kernel->name && !g_ptr_array_find(others, kernel->name, NULL))
            g_ptr_array_add(others, (char *)kernel->name);
    for (unsigned index = 0; index < others->len; index++)
        g_string_append_printf(text, "%s%s",
                               index == 0 ? "\nWith --kernel NAME the line is for another: " : ", ",
                               (const char *)others->pdata[index]);
    return g_string_free(text, FALSE);
}
