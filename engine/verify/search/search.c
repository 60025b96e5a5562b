/* The diagnosis chooses, and the run only vetoes. A pass starts from the user's program and goes in
 * rounds: each applies one candidate in every kernel that still races, runs the result, and
 * diagnoses it afresh, so edits never overlap and a race that only followed from another is never
 * touched. At the end of a pass the repairs are judged as a whole (review.c). Any veto there, or
 * any variable left half repaired, starts another pass, which knows more than the last. */
#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/verify/search/judge.h"
#include "engine/verify/search/requirements.h"
#include "engine/verify/search/resolve.h"
#include "engine/verify/search/review.h"
#include "engine/verify/search/steadiness.h"
#include "engine/verify/search/trial.h"

typedef struct {
    Examiner *examiner;
    Worklist *worklist;
    Job *job;
    const Examination *before;
    Examination *baseline; /* the runs of `before`, once a round needs them */
    Examination *version;  /* with the steps of this pass so far */
    unsigned round_size;   /* halved when a round does not build, to find the step at fault */
    bool is_hopeful;       /* independent steps may share a kernel, until such a round fails */
    GError *error;
} Search;

static void search_clear(Search *search)
{
    g_clear_pointer(&search->baseline, examination_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* One of the round's steps in that kernel, or NULL. */
static const Step *step_in(const GPtrArray *steps, const char *kernel)
{
    FOR_EACH (const Step, step, steps)
        if (step->target->kernel == kernel)
            return step;
    return NULL;
}

static bool shares_a_kernel(const GPtrArray *round)
{
    FOR_EACH (const Step, step, round)
        if (step_in(round, step->target->kernel) != step)
            return true;
    return false;
}

static bool goes_at_once(const Search *search, const Race *race)
{
    const Target *target = worklist_target(search->worklist, race->finding);
    const unsigned number = target->steps->len;
    g_autoptr(GPtrArray) candidates =
        worklist_candidates(search->worklist, search->version, race, number);
    const Candidate *best = worklist_pick(search->worklist, race->finding, candidates, number);
    return target->choice == NULL && best != NULL && best->independent;
}

/* A kernel takes one step a round, unless all of its steps are independent. */
static bool has_room(const Search *search, const GPtrArray *round, const Race *race)
{
    const Step *other = step_in(round, race->finding->kernel);
    if (round->len == search->round_size)
        return false;
    return other == NULL ||
           (search->is_hopeful && other->candidate->independent && other->target->choice == NULL &&
            race_count_needing_order(race) == 0 && goes_at_once(search, race));
}

/* What is judged by the program's results waits until nothing else is left to do, and is then a
 * round of its own. */
static GPtrArray *next_round(const Search *search)
{
    GPtrArray *round = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    g_autoptr(Step) last = NULL;
    g_autoptr(Patch) patch = patch_new();
    g_autoptr(GPtrArray) races = worklist_open_races(search->worklist, search->version);
    FOR_EACH (const Race, race, races) {
        const Finding *finding = race->finding;
        const Target *target = worklist_target(search->worklist, finding);
        if (target->is_settled || target_is_forced(target) || finding->cause != NULL ||
            !has_room(search, round, race))
            continue;
        g_autoptr(Step) step = worklist_next_step(search->worklist, search->version, race);
        const bool waits = step != NULL && (step->candidate->guess || step->candidate->may_vary);
        if (waits && last == NULL)
            last = g_steal_pointer(&step);
        else if (step != NULL && !waits && patch_merge(patch, step->candidate->patch))
            g_ptr_array_add(round, g_steal_pointer(&step));
    }
    if (round->len == 0 && last != NULL)
        g_ptr_array_add(round, g_steal_pointer(&last));
    return round;
}

/* A saved log tells of another run, perhaps on other input, and of shared memory only. */
static bool run_baseline(Search *search)
{
    const Examination *before = search->before;
    if (search->baseline == NULL)
        search->baseline = before->requests->len > 0
                               ? examination_ref(before)
                               : examine_version(search->examiner, before->sources, DEPTH_CHECK,
                                                 search->job, &search->error);
    return search->baseline != NULL;
}

/* The examined result of the round, or NULL if any step was vetoed or the search has failed. */
static Examination *try_round(Search *search, const GPtrArray *round)
{
    const Step *first = round->pdata[0];
    if (round->len == 1)
        job_progress(search->job, "trying to %s", first->candidate->summary);
    else
        job_progress(search->job, "trying %u repairs at once", round->len);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) unjustified = g_ptr_array_new();
    g_autoptr(Examination) after =
        trial_run(search->examiner, search->baseline, round, unjustified, search->job, &failure);
    if (after == NULL) {
        g_autofree char *reason = g_strconcat("With it, ", failure->message, NULL);
        if (failure->code != UNRACE_ERROR_BUILD || (round->len == 1 && step_is_forced(first)))
            search->error = g_steal_pointer(&failure);
        else if (round->len == 1)
            step_veto(first, CANDIDATE_FAILED, reason);
        search->round_size = round->len > 1 ? round->len / 2 : G_MAXUINT;
        return NULL;
    }
    bool holds = true;
    FOR_EACH (const Step, step, round) {
        g_autofree char *objection = step_is_forced(step) ? NULL : judge_step(step, after);
        if (objection == NULL && step->candidate->may_vary)
            objection = steadiness_objection(search->examiner, step, after, search->job);
        const bool is_unjustified = g_ptr_array_find(unjustified, step, NULL);
        if (objection != NULL && shares_a_kernel(round))
            search->is_hopeful = false;
        else if (objection != NULL)
            step_veto(step, CANDIDATE_FAILED, objection);
        else if (is_unjustified)
            step_veto(step, CANDIDATE_ASKS,
                      "Every value that was offered passes the assert, so it may be only a sanity "
                      "check. Say which value must stay.");
        holds &= objection == NULL && !is_unjustified;
    }
    return holds ? g_steal_pointer(&after) : NULL;
}

static void accept_round(Search *search, GPtrArray *round, Examination *after)
{
    while (round->len > 0)
        worklist_accept(search->worklist, g_ptr_array_steal_index(round, 0));
    examination_unref(search->version);
    search->version = after;
}

/* Runs each guess for the round's one race, and leaves the round with the one that passes the
 * program's check, provided that the check rules out all the others. */
static Examination *try_guesses(Search *search, const GPtrArray *round)
{
    Step *step = round->pdata[0];
    g_autoptr(Examination) best = NULL;
    Candidate *passing = NULL;
    unsigned passed = 0, failed = 0;
    FOR_EACH (Candidate, guess, step->candidates) {
        failed += guess->guess && guess->state == CANDIDATE_FAILED; /* in an earlier pass */
        if (!guess->guess || guess->state != CANDIDATE_PROPOSED || passed > 1 ||
            search->error != NULL)
            continue;
        step->candidate = guess;
        g_autoptr(Examination) after = try_round(search, round);
        g_autofree char *objection = after != NULL ? judge_program(after) : NULL;
        if (objection != NULL) {
            step_veto(step, CANDIDATE_FAILED, objection);
            failed++;
        } else if (passed++ == 0 && after != NULL) {
            best = g_steal_pointer(&after);
            passing = guess;
        }
    }
    if (passed == 1 && failed > 0 && best != NULL) {
        step->candidate = passing;
        return g_steal_pointer(&best);
    }
    FOR_EACH (Candidate, guess, step->candidates) {
        step->candidate = guess;
        if (guess->guess && guess->state == CANDIDATE_PROPOSED)
            step_veto(step, CANDIDATE_FAILED, "The program's own check does not single it out.");
    }
    return NULL;
}

/* Whether something would say so if a repair were wrong: the user's command, or a check of the
 * program's own that the race makes fail, now that the sure repairs are in. */
static bool has_check(const Search *search)
{
    const Settings *settings = examiner_settings(search->examiner);
    const Examination *version =
        search->version->requests->len > 0 ? search->version : search->baseline;
    bool fails = version->exit_status != 0;
    FOR_EACH (const Fault, fault, version->faults)
        if (fault->kind == FAULT_ASSERT || fault->kind == FAULT_CRASH)
            fails = fault->kind == FAULT_ASSERT;
    return fails || settings->test_command != NULL || settings->reference != NULL;
}

/* The repair of a symptom stands only if it makes that check pass, or is a step towards that. */
static Examination *try_on_check(Search *search, const GPtrArray *round)
{
    const Step *step = round->pdata[0];
    if (!has_check(search)) {
        step_veto(step, CANDIDATE_UNFIT, "No check tells whether it is right.");
        return NULL;
    }
    g_autoptr(Examination) after = try_round(search, round);
    g_autofree char *objection =
        after != NULL && !judge_is_racy(after, step->target) ? judge_program(after) : NULL;
    if (objection != NULL)
        step_veto(step, CANDIDATE_FAILED, objection);
    return objection == NULL ? g_steal_pointer(&after) : NULL;
}

static void run_pass(Search *search)
{
    while (search->error == NULL) {
        g_autoptr(GPtrArray) round = next_round(search);
        if (round->len == 0 || !run_baseline(search))
            return;
        const Step *first = round->pdata[0];
        Examination *after = !first->candidate->guess                ? try_round(search, round)
                             : first->race->finding->symptom != NULL ? try_on_check(search, round)
                                                                     : try_guesses(search, round);
        if (after != NULL)
            accept_round(search, round, after);
    }
}

/* Whether a variable that still races has left edits or asserts behind, which must go again. So
 * must a typed assert that has never been run. */
static bool has_loose_ends(const Search *search, const Examination *amended)
{
    bool found = false;
    FOR_EACH (Target, target, search->worklist->targets)
        if (!target_is_forced(target) &&
            (target_has_requirements(target) || target->steps->len > 0) &&
            (search->version == amended || judge_is_racy(search->version, target)))
            found = target->is_settled = target->is_dropped = true;
    return found;
}

Plan *plan_search(Examiner *examiner, const Examination *before, const Choices *choices, Job *job,
                  GError **error)
{
    g_autoptr(Worklist) worklist = worklist_new(before, choices);
    g_auto(Search) search = {.examiner = examiner,
                             .worklist = worklist,
                             .job = job,
                             .before = before,
                             .is_hopeful = true};
    for (;; worklist_rewind(worklist)) {
        g_autoptr(Patch) amendment = patch_new();
        g_autoptr(Examination) amended =
            requirements_insert(examiner, before, worklist, amendment, error);
        if (amended == NULL)
            return NULL;
        search.version = examination_ref(amended);
        search.round_size = G_MAXUINT;
        run_pass(&search);
        g_autoptr(Examination) after = search.version;
        if (search.error != NULL) {
            g_propagate_error(error, search.error);
            return NULL;
        }
        if (has_loose_ends(&search, amended))
            continue;
        const Examination *baseline = search.baseline;
        if (after == amended || !review_pass(&(Review){examiner, worklist, baseline, after, job}))
            return resolve_plan(
                worklist, &(Versions){before, amended, amendment, after->sources, after, baseline});
    }
}
