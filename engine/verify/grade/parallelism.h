/* Whether a submission has given up the parallelism of the solution. */
#pragma once

#include "engine/model/outcome.h"

/* How it has, for the caller to free; or NULL. Both runs have a profile. */
char *parallelism_lost(const Outcome *solution, const Outcome *submission);
/* Whether none of its launches has as many blocks, or as many threads, as the solution's widest. */
bool parallelism_is_narrower(const Outcome *solution, const Outcome *submission);
