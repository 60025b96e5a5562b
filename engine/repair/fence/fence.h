/* Completes the order that the code has begun, with the fences, barriers and waits that the
 * diagnosis found it to lack. Users know this as a part of the barrier strategy. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Appends a Candidate, if the race has Omissions. */
void fence_propose(const Race *race, GPtrArray *candidates);
