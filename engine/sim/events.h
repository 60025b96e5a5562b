/* What the executor tells its listeners: the race detector (race/), the recorder of traces, the
 * counters and the profile. An instruction's handler knows none of them. */
#pragma once

#include "engine/sim/ops/reference.h"
#include "engine/sim/race/roles.h"

/* The lanes are about to use memory that is not their own. */
void event_request(const Batch *batch);
/* They read it. */
void event_read(const Batch *batch, Role role);

/* These of them are about to write it. One of the next two follows for each, just before its bytes
 * change, and then the third. */
void event_writing(const Batch *batch, Lanes lanes, Role role);
void event_write(const Batch *batch, Role role, Write write);
/* For all the batch's lanes at once, in their order, if no two have a byte in common. */
void event_writes(const Batch *batch, Role role, const Write *writes);
void event_written(const Batch *batch, Lanes lanes, AccessKind kind);
/* The lane's atomic operation has changed its word. */
void event_change(const Batch *batch, unsigned lane, uint64_t old, uint64_t value);

/* The whole block has met at the barrier at which the strand waits. */
void event_barrier(Warp *warp, const Strand *strand);
/* Some lanes of the warp are about to synchronise. */
void event_sync_lanes(const Warp *warp, Lanes lanes);

/* Whether anything listens to each of the warp's instructions, before it runs. */
bool event_wants_steps(const Warp *warp);
void event_step(Warp *warp, const Instruction *instruction);
/* The lanes have run so many instructions of the PTX. */
void event_instructions(const Warp *warp, Lanes lanes, uint64_t count);
