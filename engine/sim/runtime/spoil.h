/* Makes a kernel's results wrong on purpose; see SIM_ENV_SPOIL. */
#pragma once

#include "engine/sim/memory.h"

/* After a launch of the kernel, before which `launches` had been made. */
void spoil_results(const Memory *memory, const char *kernel, unsigned launches);
