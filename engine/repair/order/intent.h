/* Which of two accesses the code means to go first, where their places in it do not say. */
#pragma once

#include "engine/repair/order/demand.h"

/* Why the demand's order is not what the code means; or NULL. */
const char *intent_mistake(const Demand *demand);
/* Two arms have no order of their own. A read waits for the first value that there is; arms that
 * both update in place read before they store; anything else is a mistake. */
void intent_orient_fork(Demand *demand);
