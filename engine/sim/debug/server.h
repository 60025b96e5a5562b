/* The simulator's side of protocol.h. */
#pragma once

#include "engine/sim/state.h"

/* Answers requests until there are no more. With no job, it only tells the device's fault. */
void debug_serve(Device *device, const Job *job);
