/* Whether threads use a variable as their own working space. Private to this folder. */
#pragma once

#include "engine/diagnose/roles.h"

/* Whether every path to the read, from the start or from a barrier, passes a contested overwrite of
 * what it reads: the thread then expects its own value there. */
bool scratch_reads_own_store(const Context *context, const Access *read);
/* Whether that holds for every read that the race's stores can reach. */
bool scratch_explains(const Context *context);
