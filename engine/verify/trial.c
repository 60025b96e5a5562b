#include "engine/verify/trial.h"

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/repair/cache/survey.h"

typedef struct {
    Examiner *examiner;
    const GPtrArray *steps;
    GPtrArray *unjustified;
    Job *job;
} Surveying;

static Sources *apply(const GPtrArray *steps, bool surveying)
{
    g_autoptr(Patch) patch = patch_new();
    FOR_EACH (const Step, step, steps) {
        const Candidate *candidate = step->candidate;
        const bool surveys =
            surveying && candidate->survey != NULL && patch_merge(patch, candidate->survey);
        if (!surveys && !patch_merge(patch, candidate->patch))
            return NULL;
    }
    return patch_apply(patch, ((const Step *)steps->pdata[0])->version->sources);
}

Sources *trial_apply(const GPtrArray *steps)
{
    return apply(steps, false);
}

static Outcome *run_surveys(const Surveying *surveying)
{
    Runner *runner = examiner_runner(surveying->examiner, surveying->job, NULL);
    g_autoptr(Sources) sources = apply(surveying->steps, true);
    if (runner == NULL || sources == NULL)
        return NULL;
    const RunRequest request = {.tool = runner_uses_gpu(runner) ? TOOL_GPU : TOOL_SIMULATOR};
    return runner_run(runner, sources, &request, surveying->job, NULL);
}

/* A survey that fails to run justifies nothing. */
static void *survey_all(void *data)
{
    const Surveying *surveying = data;
    g_autoptr(Outcome) outcome = run_surveys(surveying);
    g_autoptr(GPtrArray) silence = g_ptr_array_new();
    FOR_EACH (Step, step, surveying->steps) {
        if (step->candidate->survey == NULL)
            continue;
        g_autoptr(Survey) survey = survey_read(outcome != NULL ? outcome->notes : silence,
                                               step->target->kernel, step->target->variable);
        g_free(step->target->offers);
        step->target->offers = g_strdup(survey->sentence);
        step->target->is_unmet = survey->unmet;
        if (step->candidate->needs_survey && !survey->rejected)
            g_ptr_array_add(surveying->unjustified, step);
    }
    return NULL;
}

static bool has_survey(const GPtrArray *steps, bool of_failure)
{
    FOR_EACH (const Step, step, steps)
        if (step->candidate->survey != NULL && step->candidate->surveys_failure == of_failure)
            return true;
    return false;
}

static bool fails_assert(const Examination *version)
{
    FOR_EACH (const Fault, fault, version->faults)
        if (fault->kind == FAULT_ASSERT)
            return true;
    return false;
}

Examination *trial_run(Examiner *examiner, const Examination *baseline, const GPtrArray *steps,
                       GPtrArray *unjustified, Job *job, GError **error)
{
    g_autoptr(Sources) sources = trial_apply(steps);
    if (sources == NULL) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_BUILD, "two of the edits overlap.");
        return NULL;
    }
    Surveying surveying = {examiner, steps, unjustified, job};
    GThread *thread =
        has_survey(steps, false) ? g_thread_new("survey", survey_all, &surveying) : NULL;
    Examination *after = examine_repaired(examiner, baseline, sources, job, error);
    if (thread != NULL)
        g_thread_join(thread);
    else if (after != NULL && has_survey(steps, true) && fails_assert(after))
        survey_all(&surveying);
    return after;
}
