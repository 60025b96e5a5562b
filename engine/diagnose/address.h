/* Works out the addresses that a simulated run gave an access, to tell apart the accesses of one
 * statement, which have one position. It speaks of that run only, and proves nothing of another.
 * What it cannot work out, such as a loop's counter or a loaded index, fits anything. Private to
 * this folder. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/outcome.h"

/* False if the outcome's launches gave no two threads of a block one address by these accesses. */
bool address_may_be_common(const Outcome *outcome, const Access *a, const Access *b);
/* False if the thread on that side of the hazard was elsewhere in this access. */
bool address_may_be_witnessed(const Outcome *outcome, const Hazard *hazard, unsigned side,
                              const Access *access);
