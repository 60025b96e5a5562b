/* Reads that are right whenever they happen, so that being atomic is all that they lack. */
#pragma once

#include "engine/diagnose/race.h"

/* Why the racing read's timing cannot change the result, as a sentence; NULL if it can. */
const char *harmless_read(const Race *race, const Access *read);
