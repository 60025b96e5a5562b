/* Hazards and the kernel model in, findings out: each with its variable and its kind of race. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/outcome.h"
#include "engine/source/program.h"

/* Returns the Races of the Outcomes, in source order; they borrow from both arguments. No hazard is
 * dropped: one that fits nothing in the model makes a race with no kernel. Fails if a saved log has
 * no line information, or belongs to other sources. */
GPtrArray *diagnose(const Program *program, const GPtrArray *outcomes, GError **error);
