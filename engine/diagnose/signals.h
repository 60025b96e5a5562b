/* Hand-overs through a flag, a lock or a counter. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"

/* Adds to each Race of one kernel the Omissions of the signals that are meant to order its
 * collisions, and notes an access that stands outside its lock. */
void signals_examine(const GPtrArray *races);
