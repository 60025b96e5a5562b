/* Races that only the simulator can tell from a missing barrier: with the async proxy, and between
 * the blocks of a cluster. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"

/* Adds the proxy fences, barriers of the cluster and last waits that its collisions need. */
void hopper_examine(Race *race);
/* RACE_UNKNOWN if the hazard is none of those, nor with something in flight. */
RaceKind hopper_kind(const Hazard *hazard);
/* Why such a hazard is a race, with VAR for its variable. */
const char *hopper_reason(const Hazard *hazard);
