/* Runs the instructions of a warp. */
#pragma once

#include "engine/sim/state.h"

/* Runs until the fuel is spent or no lane is ready. */
void warp_run(Warp *warp);
