/* What becomes of the filter's run on a GPU. Private to the examination's files. */
#pragma once

#include "engine/verify/examine/passes.h"

/* The filter's among the Outcomes that the RunRequests made; or NULL. */
Outcome *filtered_run(const GPtrArray *outcomes, const GArray *requests);
/* Drops the simulator's RunRequests if the filter had to check `baseline` alone. That may be NULL.
 */
void filtered_prepare(const Examination *baseline, GArray *requests);
/* Has the simulator judge its suspects: a convicted one becomes a hazard of that run, and only the
 * unconfirmed ones stay. Drops the simulator's own runs if they could not get to a launch. */
bool filtered_finish(Passes *passes, const Program *program, GError **error);
/* Whether it has a suspect that nothing has cleared. With `has_races`, those that may well be the
 * races that were found do not count. */
bool filtered_has_doubts(const Outcome *outcome, bool has_races);
/* Why it does not settle the whole program, for the caller to free; or NULL. */
char *filtered_gap(const Outcome *outcome, bool has_races);
