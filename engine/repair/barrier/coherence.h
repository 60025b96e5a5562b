/* A barrier orders only what the compiler and the caches let it order. Through a `__restrict__`
 * pointer nvcc may move a read above it, and __ldg() reads a cache that it does not refresh. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Makes the Candidates that order the Races' global memory drop both from it. Where that cannot be
 * done along with a candidate's own edits, the candidate becomes a step that prepares for them. */
void coherence_amend(const GPtrArray *races, const Race *race, GPtrArray *candidates);
