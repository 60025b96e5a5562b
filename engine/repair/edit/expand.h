/* An edit inside a macro would change its other uses too. So the uses that hold a race are first
 * written out in place, as a step of their own, and the next step repairs what they have become. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Appends that step for the strategy, if some racing access is in a macro that can be written
 * out. */
void expand_propose(const Race *race, Strategy strategy, GPtrArray *candidates);
