/* The wait for a bulk copy that completes on a barrier object. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"

/* Adds it before the read, if the code shows which object and which phase. */
bool phases_await(Race *race, const Access *copy, const Access *read);
