/* Sets a captured launch up to run again. */
#pragma once

#include "engine/sim/job.h"

/* Fills a new device from the capture, with the code at `code` as code_load() takes it. Returns the
 * job; or NULL, and the fault is recorded. */
Job *capture_read(Device *device, const char *path, const char *code);
/* Makes the job run only these blocks (Index3) and their clusters. Those outside its grid are left
 * out, and a cooperative launch still runs whole. */
void capture_choose_blocks(Job *job, const GArray *blocks);
/* Runs it as the device's only work, and frees it. */
Ending capture_run(Device *device, Job *job);
