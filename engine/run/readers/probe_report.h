/* Reads the probe's report, whose format is in engine/probe/protocol.h. */
#pragma once

#include "engine/model/outcome.h"

/* Adds its launches and buffers to `outcome`, as far as they can be read. */
void probe_report_read(const char *path, Outcome *outcome);
/* Adds the launches that it witnessed under another tool. The outcome stays complete only if there
 * were some, and all of them ran. */
void probe_report_confirm(const char *path, Outcome *outcome);
/* The filter's. The outcome is complete if the program came to its end, whatever gaps it has. */
void probe_report_filtered(const char *path, Outcome *outcome);
