/* Counters that hand out places: `list[n] = item; n++;` */
#pragma once

#include "engine/repair/atomic/transaction.h"

/* Whether the read, which is of the transaction's element, belongs to its increment. */
bool ticket_is_taken_by(const Transaction *transaction, const Access *read);
