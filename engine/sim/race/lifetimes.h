/* A block's shared memory exists only while the block runs. So an access by another block must come
 * after its start and before its exit, and so must the end of an asynchronous one. */
#pragma once

#include "engine/sim/ops/reference.h"

/* At such an access, with what its first lane reads or writes. */
void lifetimes_visit(const Batch *batch, Lanes lanes, unsigned site, uint64_t value);
/* When the block's last thread has ended. */
void lifetimes_end(Block *block);
