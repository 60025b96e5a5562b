/* Ties a race between launches, calls to the runtime and the host to the steps of the host code. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/source/program.h"

/* Fills in the race's `overlaps` from its `hazards`, and its symptom if it has one. They stay empty
 * unless one thread of the host issues both sides of every hazard. */
void overlaps_find(const Program *program, Race *race);
