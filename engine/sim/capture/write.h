/* Captures launches of the simulator; format.h says what that is. */
#pragma once

#include "engine/sim/state.h"

/* Call it just before the job runs. False, with errno set, if the file cannot be written. */
bool capture_write(Device *device, const Job *job, unsigned launch, const char *path);
/* Does so if SIM_ENV_CAPTURE asks for this launch. */
void capture_if_asked(const Grid *grid);
