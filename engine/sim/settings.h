/* The start of a run. */
#pragma once

#include "engine/sim/device.h"

/* Takes its settings from the environment, as protocol.h describes. */
Device *device_new(void);
