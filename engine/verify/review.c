/* When the repaired program goes wrong, the blame is laid as narrowly as the evidence allows: on
 * one step, else on one kernel, else on all that nothing has cleared. Only the narrowest is vetoed,
 * since it may explain the rest; the next pass shows whether it did. A race that is still open may
 * keep a program failing, but does not explain why one that passed now fails. */
#include "engine/verify/review.h"

#include "engine/model/each.h"
#include "engine/verify/examine_verdict.h"
#include "engine/verify/judge.h"

/* An objection to a step, which the caller frees; or NULL. */
typedef char *(*Charge)(const Review *review, const Step *step);

static bool has_failed(const Outcome *outcome)
{
    return outcome->exit_status != 0 || outcome->faults->len > 0;
}

static bool has_forced_step(const Agenda *agenda)
{
    FOR_EACH (const Target, target, agenda->targets)
        if (target_is_forced(target))
            return true;
    return false;
}

static bool is_only_repair(const Agenda *agenda, const Step *step)
{
    FOR_EACH (const Target, target, agenda->targets)
        if (target != step->target && target->steps->len > 0)
            return false;
    return true;
}

/* The user's program passed, and the repaired one fails under every thread order. */
static bool is_broken(const Review *review)
{
    const Examination *after = review->after;
    if (review->before->failure != NULL || after->failure == NULL)
        return false;
    const Tool first = g_array_index(after->requests, RunRequest, 0).tool;
    for (unsigned index = 0; index < after->requests->len; index++)
        if (g_array_index(after->requests, RunRequest, index).tool == first &&
            !has_failed(after->outcomes->pdata[index]))
            return false;
    return true;
}

/* The runs of the version that the step applies to. A saved log is none. */
static const Examination *base_of(const Review *review, const Step *step)
{
    return step->version->requests->len > 0 ? step->version : review->before;
}

/* Whether the version that the step applies to passes, and fails with that step alone. */
static bool breaks_it_alone(const Review *review, const Step *step)
{
    if (base_of(review, step)->failure != NULL)
        return false;
    job_progress(review->job, "looking for the repair that breaks the program");
    Runner *runner = examiner_runner(review->examiner, review->job, NULL);
    g_autoptr(Sources) sources = patch_apply(step->candidate->patch, step->version->sources);
    const RunRequest *request = &g_array_index(review->after->requests, RunRequest, 0);
    g_autoptr(Outcome) outcome = runner_run(runner, sources, request, review->job, NULL);
    return outcome != NULL && has_failed(outcome);
}

/* Whether the program used to stop after the step's kernel, and now goes on to launch others. */
static bool lets_it_go_on(const Review *review, const Step *step)
{
    const Outcome *was = base_of(review, step)->outcomes->pdata[0];
    const Outcome *is = review->after->outcomes->pdata[0];
    const unsigned through = outcome_launches_through(is, step->target->kernel);
    return has_failed(was) && through > 0 && through <= was->launches->len &&
           is->launches->len > was->launches->len;
}

static char *charge_own_fault(const Review *review, const Step *step)
{
    char *objection = judge_standing(step, review->before, review->after);
    return objection != NULL ? objection : judge_offers(step);
}

static char *charge_kernel(const Review *review, const Step *step)
{
    return has_forced_step(review->agenda) ? NULL : judge_kernel(step, review->after);
}

static char *charge_breaking(const Review *review, const Step *step)
{
    if (has_forced_step(review->agenda) || !is_broken(review) || !breaks_it_alone(review, step))
        return NULL;
    return judge_program(review->after);
}

static char *charge_any(const Review *review, const Step *step)
{
    if (has_forced_step(review->agenda) ||
        (review->after->verdict == VERDICT_RACES && !is_broken(review)))
        return NULL;
    g_autofree char *objection = judge_program(review->after);
    if (objection == NULL || is_only_repair(review->agenda, step))
        return g_steal_pointer(&objection);
    return g_strconcat(objection, " Another repair, or another bug, may be the cause.", NULL);
}

static char *charge_uncleared(const Review *review, const Step *step)
{
    return lets_it_go_on(review, step) ? NULL : charge_any(review, step);
}

static char *charge_unwatched(const Review *review, const Step *step)
{
    return judge_unwatched(step->race->finding, review->before, review->after);
}

static const struct {
    Charge objection;
    bool is_shared; /* one of the accused is at fault, so those with an alternative go first */
} CHARGES[] = {
    {charge_own_fault, false}, {charge_kernel, true}, {charge_breaking, false},
    {charge_uncleared, true},  {charge_any, true},    {charge_unwatched, false},
};

static bool veto_accused(const Review *review, Charge charge, bool needs_alternative)
{
    bool vetoed = false;
    FOR_EACH (const Target, target, review->agenda->targets) {
        const Step *step = target_last_step(target);
        if (step == NULL || step_is_forced(step) ||
            (needs_alternative && !step_has_alternative(step)))
            continue;
        g_autofree char *objection = charge(review, step);
        if (objection != NULL)
            step_veto(step, CANDIDATE_FAILED, objection);
        vetoed |= objection != NULL;
    }
    return vetoed;
}

bool review_pass(const Review *review)
{
    for (gsize index = 0; index < G_N_ELEMENTS(CHARGES); index++)
        if ((CHARGES[index].is_shared && veto_accused(review, CHARGES[index].objection, true)) ||
            veto_accused(review, CHARGES[index].objection, false))
            return true;
    return false;
}
