/* What device code prints on a real GPU; the simulator records the same things itself. */
#pragma once

#include "engine/model/outcome.h"

/* Moves the notes out of the outcome's output, and turns the runtime's lines about failed asserts
 * into faults, one line and one fault for each assert. */
void device_output_read(Outcome *outcome);
