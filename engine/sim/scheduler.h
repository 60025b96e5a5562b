/* The order in which warps run. */
#pragma once

#include "engine/sim/state.h"

/* Runs the job's blocks, or until the simulator gives up. */
void scheduler_run(Grid *grid);
