/* Resident blocks, and their shared memory. */
#pragma once

#include "engine/sim/state.h"

Cluster *cluster_new(Grid *grid);
void cluster_free(Cluster *cluster);
/* Makes its blocks those from this position in the grid on, at their start. */
void cluster_start(Cluster *cluster, uint64_t position);
/* The block's copy of the shared variable that is nearest to this generic address, or NULL. */
Region *block_shared(Block *block, uint64_t address);
