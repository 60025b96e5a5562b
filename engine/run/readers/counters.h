/* The hardware's counters, through Nsight Compute's ncu. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/run/execute/process.h"

enum {
    COUNTERS_MAX_LAUNCHES = 100 /* ncu replays each launch several times, so it stops there */
};

void counters_add_options(Process *ncu);
/* Adds a launch to `outcome` for each that ncu measured, or a fault that says why there is none. */
void counters_read(const char *path, Outcome *outcome);
