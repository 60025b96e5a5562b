/* Reads from the code what kind of race each one is. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"

/* For the Races of one kernel: sets each collision's `needs_order`, and each finding's `kind` and
 * `cause`. */
void classify_races(const GPtrArray *races);
