/* Which of two accesses the code means to go first, where their places in it do not say. */
#pragma once

#include "engine/repair/barrier/constraint.h"

/* Why the constraint's order is not what the code means; or NULL. */
const char *precedence_mistake(const Constraint *constraint);
/* Two arms have no order of their own. A read waits for the first value that there is; arms that
 * both update in place read before they store; anything else is a mistake. */
void precedence_orient_fork(Constraint *constraint);
