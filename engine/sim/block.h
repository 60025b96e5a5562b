/* Resident blocks, and their shared memory. */
#pragma once

#include "engine/sim/state.h"

Block *block_new(Grid *grid);
void block_free(Block *block);
/* Makes it the block at this position in the grid, at its start. */
void block_start(Block *block, uint64_t position);
/* The block's copy of the shared variable that is nearest to this generic address, or NULL. */
Region *block_shared(Block *block, uint64_t address);
