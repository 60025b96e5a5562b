/* Proves that a thread reads only what it wrote itself. */
#pragma once

#include "engine/source/tree.h"

/* Whether the thread has always written the element before this read of it, and since the last
 * barrier unless `across_barriers`. */
bool ownership_covers(const Access *read, bool across_barriers);
/* Whether that write is also later than the statement, where the statement runs before the read. */
bool ownership_covers_after(const Access *read, const Node *statement);
/* Whether that write is always in the same call of the function `frame`. */
bool ownership_stays_in(const Access *read, const Node *frame);
/* Whether the host, another kernel or a later launch may read what a kernel leaves in the variable.
 * The kernel's own reads are not counted. */
bool ownership_is_shared_outside(const Variable *variable, const Kernel *kernel);
/* The same __device__ or __shared__ variable as another kernel sees it, or NULL. */
const Variable *ownership_counterpart(const Variable *variable, const Kernel *other);
