/* Reads the simulator's record file, whose format is in engine/sim/protocol.h. */
#pragma once

#include "engine/model/outcome.h"

/* Adds the records in `path` to `outcome`: its hazards, faults, launches, buffers, notes and trace.
 * Paths are interned as the compiler spelled them, with "." and ".." resolved.
 *
 * Sets `outcome->complete` if the simulator started, every launch that began also ended, and none
 * was refused or stopped by a fault. The caller clears it if the program crashed or was killed.
 * A missing, cut-off or damaged file is no error: what can be read counts, and it is incomplete. */
void records_read(const char *path, Outcome *outcome);

/* A few words on how far the running program is: "scan, launch 3, block 120 of 4096". NULL before
 * the first launch. The caller frees it. Counts the records of hazards too. */
char *records_progress(const char *path, unsigned *hazards);

/* The value of SIM_ENV_TRACE that asks for this trace. The caller frees it. */
char *records_trace_setting(const TraceRequest *request);
