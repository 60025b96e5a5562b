/* One launch of a kernel. */
#pragma once

#include "engine/sim/state.h"

Grid *grid_new(Device *device, const Job *job);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)
/* For one that the caller runs instead, unchecked, as the process's only launch. */
void grid_prepare(Grid *grid);
/* Runs its blocks, but not its children. */
void grid_run(Grid *grid);
