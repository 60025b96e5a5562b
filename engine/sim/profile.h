/* Measures the Workload of a launch (engine/model/profile.h). The hooks are called only where the
 * grid has a profile. */
#pragma once

#include "engine/sim/ops/reference.h"

/* NULL unless SIM_ENV_PROFILE asks for one. */
Profile *profile_begin(const Grid *grid);
/* Records it, and frees it. */
void profile_end(Profile *profile);

/* Before the lanes access memory that other threads can write. */
void profile_access(const Batch *batch);
/* When the lane's atomic operation changes its word. */
void profile_change(const Batch *batch, unsigned lane, uint64_t old, uint64_t value);
void profile_instructions(const Warp *warp, Lanes lanes, uint64_t count);
