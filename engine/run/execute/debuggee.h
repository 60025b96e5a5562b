/* A captured launch under the simulator's debugger; see engine/sim/debug/protocol.h. */
#pragma once

#include "engine/run/runner.h"
#include "engine/sim/debug/protocol.h"

typedef struct Debuggee Debuggee;

/* Builds the version, and starts the launch with its code. `shape` gets the sizes of the grid and
 * of a block. */
Debuggee *debuggee_start(Runner *runner, const Sources *sources, const char *capture,
                         ThreadId *shape, Job *job, GError **error);
void debuggee_free(Debuggee *debuggee);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Debuggee, debuggee_free)

/* A move with no time is interrupted once the job is cancelled, or after so many seconds. One with
 * a time fails if the job is. After a failure it can only be freed. */
GVariant *debuggee_ask(Debuggee *debuggee, const DebugRequest *request, unsigned seconds, Job *job,
                       GError **error);
/* Of a RECORD_PLACE in an answer, with the user's own path. */
Place debuggee_place(GVariant *place);
