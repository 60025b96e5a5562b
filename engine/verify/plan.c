/* Questions about a finished plan; search/ makes one. */
#include "engine/verify/plan.h"

#include "engine/model/each.h"

const GArray *resolution_suggestions(const Resolution *resolution)
{
    if (resolution->chosen != NULL && resolution->chosen->suggestions->len > 0)
        return resolution->chosen->suggestions;
    FOR_EACH (const Candidate, candidate, resolution->candidates)
        if (candidate->suggestions->len > 0)
            return candidate->suggestions;
    return NULL;
}

bool resolution_has_edits(const Resolution *resolution)
{
    return resolution->state == RESOLUTION_PROPOSED || resolution->state == RESOLUTION_FAILING ||
           resolution->state == RESOLUTION_VERIFIED;
}

bool resolution_shows(const Resolution *resolution, const Candidate *candidate)
{
    return !candidate->guess || candidate == resolution->chosen;
}

unsigned resolution_fitting_count(const Resolution *resolution)
{
    unsigned count = 0;
    FOR_EACH (const Candidate, candidate, resolution->candidates)
        count += candidate_can_be_tried(candidate) && !candidate->guess;
    return count;
}

bool plan_has_forced_failure(const Plan *plan)
{
    FOR_EACH (const Resolution, race, plan->resolutions)
        if (race->state == RESOLUTION_FAILING)
            return true;
    return false;
}

bool plan_succeeded(const Plan *plan)
{
    FOR_EACH (const Resolution, resolution, plan->resolutions)
        if (resolution->state != RESOLUTION_VERIFIED &&
            (resolution->state != RESOLUTION_OPEN || finding_counts(resolution->finding)))
            return false;
    return plan_result(plan)->verdict == VERDICT_CLEAN;
}
