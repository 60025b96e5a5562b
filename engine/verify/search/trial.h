/* Runs a set of steps. Private to this part. */
#pragma once

#include "engine/verify/search/worklist.h"

/* The version that the Steps all belong to, with their edits; NULL if those overlap. */
Sources *trial_apply(const GPtrArray *steps);
/* Applies the Steps and examines the result.
 * Meanwhile runs their offer logs: each leaves its sentence in its target's `offers`, and those
 * whose asserts turn out to be mere sanity checks are added to `unjustified`. */
Examination *trial_run(Examiner *examiner, const Examination *baseline, const GPtrArray *steps,
                       GPtrArray *unjustified, Job *job, GError **error);
