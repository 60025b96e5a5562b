/* The preview applies each race's best candidate to the one version, side by side. Where two edits
 * would overlap, the second waits for the search, which applies them one after the other. */
#include "engine/model/each.h"
#include "engine/verify/search/requirements.h"
#include "engine/verify/search/resolve.h"

static bool is_covered(const Worklist *worklist, const Finding *finding)
{
    FOR_EACH (const Target, target, worklist->targets)
        FOR_EACH (const Step, step, target->steps)
            if (step_claims(step, finding))
                return true;
    return false;
}

/* Returns whether a target that has typed requirements turned out to have no repair. */
static bool add_steps(Worklist *worklist, const Examination *version, Patch *patch)
{
    bool is_stranded = false;
    g_autoptr(GPtrArray) races = worklist_open_races(worklist, version);
    FOR_EACH (const Race, race, races) {
        Target *target = worklist_target(worklist, race->finding);
        if (target->is_settled || is_covered(worklist, race->finding))
            continue;
        g_autoptr(Step) step = worklist_next_step(worklist, version, race);
        if (step != NULL && !step->candidate->guess) {
            patch_merge(patch, step->candidate->patch);
            g_ptr_array_add(target->steps, g_steal_pointer(&step));
        } else if (target->steps->len == 0) {
            is_stranded |= target_has_requirements(target);
            target->is_settled = target->is_dropped = true;
        }
    }
    return is_stranded;
}

Plan *plan_preview(Examiner *examiner, const Examination *before, const Choices *choices,
                   GError **error)
{
    g_autoptr(Worklist) worklist = worklist_new(before, choices);
    for (;; worklist_rewind(worklist)) {
        g_autoptr(Patch) amendment = patch_new();
        g_autoptr(Patch) patch = patch_new();
        g_autoptr(Examination) amended =
            requirements_insert(examiner, before, worklist, amendment, error);
        if (amended == NULL)
            return NULL;
        if (add_steps(worklist, amended, patch))
            continue;
        g_autoptr(Sources) repaired = patch_apply(patch, amended->sources);
        return resolve_plan(worklist, &(Versions){before, amended, amendment, repaired, NULL, NULL},
                            error);
    }
}
