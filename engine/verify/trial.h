/* Runs a set of steps. Private to this folder. */
#pragma once

#include "engine/verify/agenda.h"

/* Applies the Steps, which belong to one version and do not overlap, and examines the result.
 * Meanwhile runs their surveys: each leaves its sentence in its target's `offers`, and those whose
 * asserts turn out to be mere sanity checks are added to `unjustified`. */
Examination *trial_run(Examiner *examiner, const GPtrArray *steps, GPtrArray *unjustified, Job *job,
                       GError **error);
