/* A loop inside a divergent branch can hold no barrier. If all threads would go round it equally
 * often, the branch can move into the loop, as a step that makes room for the repair. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Appends that step for the strategy, if the race is in such a loop. */
void sink_propose(const Race *race, Strategy strategy, GPtrArray *candidates);
