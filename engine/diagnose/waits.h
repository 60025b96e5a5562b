/* Races with an asynchronous operation. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"

/* Adds the waits that the race's collisions need, and that no barrier can stand in for. */
void waits_examine(Race *race);
/* Adds one for the operation, at that side of the statement. */
void waits_add(Race *race, const Access *start, const Node *statement, OmissionSide side);
