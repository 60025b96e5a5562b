#include "engine/verify/judge.h"

#include "engine/model/each.h"

typedef struct {
    unsigned all, needing_order;
} Tally;

static Tally tally(const Examination *version, const char *kernel, const char *variable)
{
    Tally count = {0};
    FOR_EACH (const Race, race, version->races)
        if (finding_counts(race->finding) && race->finding->kernel == kernel &&
            race->finding->variable == variable) {
            count.all += MAX(race->collisions->len, 1);
            count.needing_order += race_count_needing_order(race);
        }
    return count;
}

bool judge_is_racy(const Examination *version, const Target *target)
{
    if (target != NULL)
        return tally(version, target->kernel, target->variable).all > 0;
    FOR_EACH (const Finding, finding, version->findings)
        if (finding_counts(finding))
            return true;
    return false;
}

static bool names_kernel(const char *reported, const char *kernel)
{
    const char *scope = g_strrstr(reported, "::");
    return g_str_equal(scope != NULL ? scope + 2 : reported, kernel);
}

static const Fault *find_fault(const Examination *version, FaultKind kind, const char *kernel)
{
    FOR_EACH (const Fault, fault, version->faults)
        if (fault->kind == kind && (fault->kernel == NULL || names_kernel(fault->kernel, kernel)))
            return fault;
    return NULL;
}

static char *fault_sentence(const Fault *fault)
{
    if (fault->kind == FAULT_ASSERT)
        return g_strdup_printf("With it, assert(%s) fails.", fault->message);
    return g_strdup_printf("With it, the run goes wrong: %s%s", fault->message,
                           g_str_has_suffix(fault->message, ".") ? "" : ".");
}

/* A repair can bring threads to code that they did not reach, or not at once, and so show a race
 * that was there all along. It must be gone by the end. */
static bool is_uncovered(const Step *step, const Finding *finding)
{
    FOR_EACH (const Variable, variable, step->race->kernel->variables)
        if (variable->name == finding->variable && variable_is_memory(variable))
            return true;
    return false;
}

char *judge_step(const Step *step, const Examination *after)
{
    static const FaultKind harms[] = {FAULT_DIVERGENT_BARRIER, FAULT_DEADLOCK, FAULT_LAUNCH};
    const Target *target = step->target;
    for (unsigned i = 0; i < G_N_ELEMENTS(harms); i++) {
        const Fault *fault = find_fault(after, harms[i], target->kernel);
        if (fault != NULL && find_fault(step->version, harms[i], target->kernel) == NULL)
            return fault_sentence(fault);
    }
    const Tally was = tally(step->version, target->kernel, target->variable);
    const Tally is = tally(after, target->kernel, target->variable);
    if (!step->candidate->prepares && is.all >= was.all && is.needing_order >= was.needing_order)
        return g_strdup_printf("With it, `%s` still races.", target->variable);
    FOR_EACH (const Finding, finding, after->findings)
        if (finding_counts(finding) && finding->kernel == target->kernel &&
            tally(step->version, finding->kernel, finding->variable).all == 0 &&
            !is_uncovered(step, finding))
            return g_strdup_printf("With it, there is a new race, on `%s`.", finding->variable);
    return NULL;
}

char *judge_program(const Examination *after)
{
    FOR_EACH (const Fault, fault, after->faults)
        return fault_sentence(fault);
    if (after->exit_status != 0)
        return g_strdup_printf("With it, the program exits with status %d.", after->exit_status);
    if (after->verdict == VERDICT_INCONCLUSIVE)
        return g_strdup_printf("It could not be checked: %s", after->obstacle);
    return NULL;
}

static bool has_run(const Examination *version, const char *kernel)
{
    FOR_EACH (const Outcome, outcome, version->outcomes) {
        if (outcome->complete && outcome->launches->len == 0)
            return true;
        FOR_EACH_VALUE (const Launch, launch, outcome->launches)
            if (names_kernel(launch->kernel, kernel))
                return true;
    }
    return false;
}

static bool mentions(const char *expression, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strconcat("\\b", escaped, "\\b", NULL);
    return g_regex_match_simple(pattern, expression, G_REGEX_RAW, 0);
}

static bool has_races(const Examination *version, const char *kernel)
{
    FOR_EACH (const Finding, finding, version->findings)
        if (finding_counts(finding) && finding->kernel == kernel)
            return true;
    return false;
}

char *judge_new_races(const Step *step, const Examination *before, const Examination *after)
{
    FOR_EACH (const Finding, finding, after->findings)
        if (finding_counts(finding) && finding->kernel == step->target->kernel &&
            tally(before, finding->kernel, finding->variable).all == 0)
            return g_strdup_printf("With it, there is a new race, on `%s`.", finding->variable);
    return NULL;
}

char *judge_standing(const Step *step, const Examination *after)
{
    static const FaultKind harms[] = {FAULT_DIVERGENT_BARRIER, FAULT_DEADLOCK, FAULT_LIMIT,
                                      FAULT_UNSUPPORTED};
    const Target *target = step->target;
    if (!has_run(after, target->kernel))
        return g_strdup_printf("It could not be checked: with it, the program never runs `%s`.",
                               target->kernel);
    for (unsigned i = 0; i < G_N_ELEMENTS(harms); i++) {
        const Fault *fault = find_fault(after, harms[i], target->kernel);
        if (fault != NULL)
            return fault_sentence(fault);
    }
    const Fault *stray = find_fault(after, FAULT_BAD_ACCESS, target->kernel);
    if (stray != NULL && stray->kernel != NULL && !has_races(after, target->kernel))
        return fault_sentence(stray);
    FOR_EACH (const Fault, fault, after->faults)
        if (fault->kind == FAULT_ASSERT && mentions(fault->message, target->variable) &&
            (fault->kernel == NULL || names_kernel(fault->kernel, target->kernel)))
            return fault_sentence(fault);
    return NULL;
}
