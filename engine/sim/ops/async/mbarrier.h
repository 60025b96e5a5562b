/* The barrier objects of cuda::barrier. */
#pragma once

#include "engine/sim/state.h"

/* Counts so many bytes as delivered at the object at this shared address. Returns what a copy that
 * brings them completes with. */
Completion mbarrier_deliver(Warp *warp, const Instruction *instruction, unsigned lane,
                            uint64_t address, uint32_t size);
