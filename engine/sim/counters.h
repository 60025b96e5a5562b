/* Counts a launch's accesses: for the user, and for the budget. */
#pragma once

#include "engine/sim/ops/reference.h"

void counters_request(const Batch *batch);
