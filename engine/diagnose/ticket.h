/* Counters that hand out places: `list[n] = item; n++;` */
#pragma once

#include "engine/analysis/update/update.h"

/* Whether the read, which is of the update's element, belongs to its increment. `follows_ticket`:
 * an earlier read does. */
bool ticket_is_taken_by(const Update *update, const Access *read, bool follows_ticket);
