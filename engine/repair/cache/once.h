/* Statements that every thread of a block runs alike, though one thread is enough. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Appends the repair that leaves such stores to the first thread, if the race has any. */
void once_propose(const Race *race, GPtrArray *candidates);
