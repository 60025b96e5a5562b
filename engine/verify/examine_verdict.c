/* "Clean" needs a detector that watched the whole program, and no run that went wrong. Each
 * detector covers for the other where it merely gave up: without the simulator the verdict narrows
 * to shared memory, and without racecheck it rests on the simulator. Both are said. */
#include "engine/verify/examine_verdict.h"

#include <string.h>

#include "engine/diagnose/race.h"
#include "engine/model/each.h"
#include "engine/source/program.h"

typedef enum {
    WATCHER_SIMULATOR,
    WATCHER_SANITIZER, /* also a saved log */
    WATCHER_NONE,      /* a command of the user's */
    WATCHER_COUNT
} Watcher;

/* Over the runs of one watcher. */
typedef struct {
    unsigned runs;
    bool complete;      /* all of them are */
    const Fault *limit; /* why it gave up, if that is all that cut a run short */
    bool excused;       /* it gave up, and the other did not */
} Watch;

static Watcher watcher_of(const Examination *examination, unsigned index)
{
    if (index >= examination->requests->len)
        return WATCHER_SANITIZER;
    const Tool tool = g_array_index(examination->requests, RunRequest, index).tool;
    if (tool == TOOL_TEST || tool == TOOL_REFERENCE)
        return WATCHER_NONE;
    return tool == TOOL_SIMULATOR ? WATCHER_SIMULATOR : WATCHER_SANITIZER;
}

static bool is_giving_up(const Fault *fault)
{
    return fault->kind == FAULT_UNSUPPORTED || fault->kind == FAULT_LIMIT;
}

static const Fault *reason_to_give_up(const Outcome *outcome)
{
    FOR_EACH (const Fault, fault, outcome->faults)
        if (is_giving_up(fault))
            return fault;
    return NULL;
}

static void survey_watchers(const Examination *examination, Watch watches[WATCHER_COUNT])
{
    for (int watcher = 0; watcher < WATCHER_COUNT; watcher++)
        watches[watcher] = (Watch){0};
    for (unsigned index = 0; index < examination->outcomes->len; index++) {
        const Outcome *outcome = examination->outcomes->pdata[index];
        Watch *watch = &watches[watcher_of(examination, index)];
        watch->complete = outcome->complete && (watch->complete || watch->runs == 0);
        watch->runs++;
        if (watch->limit == NULL)
            watch->limit = reason_to_give_up(outcome);
    }
    Watch *simulator = &watches[WATCHER_SIMULATOR], *sanitizer = &watches[WATCHER_SANITIZER];
    simulator->excused = simulator->limit != NULL && sanitizer->complete;
    /* A program that never ends on the GPU is not excused by ending on the simulator. */
    sanitizer->excused = sanitizer->limit != NULL && sanitizer->limit->kind == FAULT_UNSUPPORTED &&
                         simulator->complete;
}

static gboolean same_fault(const void *a, const void *b)
{
    const Fault *first = a, *second = b;
    const bool same_kernel =
        first->kernel == NULL || second->kernel == NULL || first->kernel == second->kernel;
    return first->kind == second->kind && same_kernel && first->place.file == second->place.file &&
           first->place.line == second->place.line &&
           (first->place.line != 0 || strcmp(first->message, second->message) == 0);
}

char *examination_describe_fault(const Fault *fault)
{
    GString *text = g_string_new(NULL);
    if (fault->place.file != NULL && fault->place.line != 0) {
        g_autofree char *name = g_path_get_basename(fault->place.file);
        g_string_append_printf(text, "%s:%u: ", name, fault->place.line);
    }
    if (fault->kind == FAULT_ASSERT)
        g_string_append_printf(text, "assert(%s) failed", fault->message);
    else
        g_string_append(text, fault->message);
    return g_string_free(text, FALSE);
}

static char *describe_status(const Outcome *outcome)
{
    const GString *stream = outcome->errors->len > 0 ? outcome->errors : outcome->output;
    const gsize shown = MIN(stream->len, 200);
    g_autofree char *end = g_strchomp(g_strndup(stream->str + stream->len - shown, shown));
    const char *line = strrchr(end, '\n') != NULL ? strrchr(end, '\n') + 1 : end;
    return g_strdup_printf("the program exited with status %d%s%s", outcome->exit_status,
                           *line != '\0' ? " after printing: " : "", line);
}

static void gather_failures(Examination *examination, const Watch watches[WATCHER_COUNT])
{
    const Outcome *failed = NULL;
    for (unsigned index = 0; index < examination->outcomes->len; index++) {
        const Outcome *outcome = examination->outcomes->pdata[index];
        const Watcher watcher = watcher_of(examination, index);
        FOR_EACH (Fault, fault, outcome->faults)
            if (!(watches[watcher].excused && is_giving_up(fault)) &&
                !g_ptr_array_find_with_equal_func(examination->faults, fault, same_fault, NULL))
                g_ptr_array_add(examination->faults, fault);
        const bool stopped = watcher == WATCHER_SIMULATOR && watches[watcher].excused &&
                             reason_to_give_up(outcome) != NULL;
        if (failed == NULL && outcome->exit_status != 0 && watcher != WATCHER_NONE && !stopped)
            failed = outcome;
    }
    examination->exit_status = failed != NULL ? failed->exit_status : 0;
    if (examination->faults->len > 0)
        examination->failure = examination_describe_fault(examination->faults->pdata[0]);
    else if (failed != NULL)
        examination->failure = describe_status(failed);
}

static bool is_chosen(const Settings *settings, const char *kernel)
{
    return settings->kernels == NULL || settings->kernels[0] == NULL || kernel == NULL ||
           g_strv_contains((const char **)settings->kernels, kernel);
}

/* A race that may be in any kernel must not be left out. */
static const char *known_kernel(const Race *race)
{
    return race->kernel != NULL ? race->kernel->name : race->finding->witness->kernel;
}

static void gather_findings(Examination *examination, const Settings *settings)
{
    GPtrArray *races = examination->races;
    for (unsigned index = races->len; index-- > 0;)
        if (!is_chosen(settings, known_kernel(races->pdata[index])))
            g_ptr_array_remove_index(races, index);
    FOR_EACH (const Race, race, races) {
        Finding *finding = race->finding;
        g_ptr_array_add(examination->findings, finding);
        finding->number = examination->findings->len;
    }
}

static unsigned count_launches(const Examination *examination, const Settings *settings)
{
    unsigned most = 0;
    FOR_EACH (const Outcome, outcome, examination->outcomes) {
        unsigned count = 0;
        FOR_EACH_VALUE (const Launch, launch, outcome->launches)
            count += is_chosen(settings, launch->kernel);
        most = MAX(most, count);
    }
    return most;
}

static bool is_watched(const Watch *watch)
{
    return watch->runs == 0 || watch->complete || watch->excused;
}

/* Whether some run saw all the launches, with their kernels' names. Old toolkits give none. */
static bool names_launches(const Examination *examination, const Watch watches[WATCHER_COUNT])
{
    if (watches[WATCHER_SIMULATOR].complete)
        return true;
    FOR_EACH (const Kernel, kernel, examination->program->kernels)
        if (examination_has_launched(examination, kernel->name))
            return watches[WATCHER_SANITIZER].complete;
    return false;
}

/* Why the runs do not cover the whole program; or NULL. */
static char *find_gap(const Examination *examination, const Settings *settings,
                      const Watch watches[WATCHER_COUNT])
{
    const Watch *simulator = &watches[WATCHER_SIMULATOR];
    const bool launched = count_launches(examination, settings) > 0;
    if (!is_watched(simulator) || !is_watched(&watches[WATCHER_SANITIZER])) {
        FOR_EACH (const Fault, fault, examination->faults)
            if (fault->kind != FAULT_ASSERT && fault->kind != FAULT_DIVERGENT_BARRIER)
                return examination_describe_fault(fault);
        if (examination->failure != NULL)
            return g_strdup(examination->failure);
        return g_strdup(launched || simulator->runs == 0
                            ? "the run was cut short"
                            : "the program ran no CUDA code that the simulator could see");
    }
    if (names_launches(examination, watches) && !launched && examination->failure == NULL)
        return g_strdup(is_chosen(settings, "")
                            ? "the program launched no kernel"
                            : "the program launched no kernel that --kernel names");
    return NULL;
}

static void add_scope(GString *text, const Settings *settings)
{
    if (!is_chosen(settings, "")) {
        g_autofree char *names = g_strjoinv(", ", settings->kernels);
        g_string_append_printf(text, " Only %s was checked.", names);
    }
    if (settings->max_launches > 0)
        g_string_append_printf(text, " Launches after the first %u were not checked.",
                               settings->max_launches);
}

unsigned outcome_launches_through(const Outcome *outcome, const char *kernel)
{
    unsigned count = outcome->launches->len;
    while (count > 0 && g_array_index(outcome->launches, Launch, count - 1).kernel != kernel)
        count--;
    return count;
}

bool examination_has_launched(const Examination *examination, const char *kernel)
{
    FOR_EACH (const Outcome, outcome, examination->outcomes)
        if (outcome_launches_through(outcome, kernel) > 0)
            return true;
    return false;
}

static void add_idle_kernels(GString *text, const Examination *examination,
                             const Settings *settings)
{
    enum {
        MOST_NAMES = 4
    };
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    FOR_EACH (const Kernel, kernel, examination->program->kernels)
        if (is_chosen(settings, kernel->name) &&
            !examination_has_launched(examination, kernel->name) &&
            !g_ptr_array_find(idle, kernel->name, NULL))
            g_ptr_array_add(idle, (char *)kernel->name);
    for (unsigned index = 0; index < MIN(idle->len, MOST_NAMES); index++)
        g_string_append_printf(text, "%s%s",
                               index == 0 ? " Never launched, so not checked: " : ", ",
                               (const char *)idle->pdata[index]);
    if (idle->len > MOST_NAMES)
        g_string_append_printf(text, " and %u more", idle->len - MOST_NAMES);
    if (idle->len > 0)
        g_string_append_c(text, '.');
}

static char *describe_coverage(const Examination *examination, const Settings *settings,
                               const Watch watches[WATCHER_COUNT])
{
    const Watch *simulator = &watches[WATCHER_SIMULATOR], *sanitizer = &watches[WATCHER_SANITIZER];
    if (examination->requests->len == 0)
        return g_strdup("This covers the run in the saved report, in shared memory only.");
    const bool simulated = simulator->runs > 0 && !simulator->excused;
    const bool sanitized = sanitizer->runs > 0 && !sanitizer->excused;
    GString *text = g_string_new("This covers the inputs that were run");
    if (simulated)
        g_string_append_printf(text,
                               ", in shared and global memory, under %u simulated thread "
                               "orders%s.",
                               simulator->runs, sanitized ? " and racecheck" : "");
    else
        g_string_append(text, " under racecheck, in shared memory only.");
    if (simulator->excused || sanitizer->excused) {
        g_autofree char *why =
            examination_describe_fault(simulator->excused ? simulator->limit : sanitizer->limit);
        g_string_append_printf(text, " %s gave up (%s).",
                               simulator->excused ? "The simulator" : "racecheck", why);
    }
    add_scope(text, settings);
    if (names_launches(examination, watches))
        add_idle_kernels(text, examination, settings);
    return g_string_free(text, FALSE);
}

unsigned examination_race_count(const Examination *examination)
{
    unsigned count = 0;
    FOR_EACH (const Finding, finding, examination->findings)
        count += finding_counts(finding);
    return count;
}

void examination_conclude(Examination *examination, const Settings *settings)
{
    Watch watches[WATCHER_COUNT];
    survey_watchers(examination, watches);
    gather_failures(examination, watches);
    gather_findings(examination, settings);
    examination->coverage = describe_coverage(examination, settings, watches);
    examination->obstacle = find_gap(examination, settings, watches);
    if (examination_race_count(examination) > 0) {
        examination->verdict = VERDICT_RACES;
        return;
    }
    if (examination->obstacle == NULL)
        examination->obstacle = g_strdup(examination->failure);
    examination->verdict = examination->obstacle != NULL ? VERDICT_INCONCLUSIVE : VERDICT_CLEAN;
}
