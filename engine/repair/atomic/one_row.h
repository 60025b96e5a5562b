/* A tile that every row of a block fills alike is filled by one. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/candidate.h"

/* Appends that repair, if it removes the whole race. */
void one_row_propose(const Race *race, GPtrArray *candidates);
