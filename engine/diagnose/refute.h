/* racecheck errs in two ways. It takes accesses that the optimiser invented for the program's own,
 * and it does not see the order that a lock or a flag makes. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/source/program.h"

/* Whether the simulator's runs among the Outcomes show that one of the Races is such an error. */
bool refute_race(const Program *program, const GPtrArray *outcomes, const GPtrArray *races,
                 const Race *race);
