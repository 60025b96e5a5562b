/* Any placing of uniform barriers that leaves no race computes what the block would compute in
 * step. So an order can be wrong only where running in step is not what the code means. No run can
 * tell that, so such orders are ruled out here. */
#pragma once

#include "engine/repair/order/demand.h"
#include "engine/source/sweep.h"

/* Why a sweep cannot be ordered. */
extern const char intent_swept_by_loop[], intent_swept_by_statements[];

/* Why the demand's order is not what the code means; or NULL. */
const char *intent_mistake(const Demand *demand);
/* Two arms have no order of their own. A read waits for the first value that there is; arms that
 * both update in place read before they store; anything else is a mistake. */
void intent_orient_fork(Demand *demand);
/* Of a demand from a store to a later statement's read: the sweep that the two statements make, if
 * the later read repeats `earlier_read`. */
Sweep intent_continued(const Demand *demand, const Access *earlier_read);
