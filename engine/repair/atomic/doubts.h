/* Updates that could be made indivisible, and would still not do what the code means. */
#pragma once

#include "engine/repair/atomic/transaction.h"

/* The reason to leave the transaction alone, with the redesign, as new text; or NULL. `races` is as
 * in RepairRequest, and may be NULL. */
char *doubts_about(const Transaction *transaction, const Race *race, const GPtrArray *races);
