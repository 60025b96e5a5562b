/* To add a listener, call it from here. */
#include "engine/sim/events.h"

#include "engine/sim/counters.h"
#include "engine/sim/profile.h"
#include "engine/sim/race/footprints.h"
#include "engine/sim/trace.h"

void event_request(const Batch *batch)
{
    counters_request(batch);
    if (G_UNLIKELY(batch->warp->grid->profile) && batch_is_public(batch))
        profile_access(batch);
}

void event_read(const Batch *batch, Role role)
{
    footprints_access(batch, batch->lanes, role);
    if (!batch_is_public(batch))
        return;
    shadow_read(batch, batch->lanes, role);
    if (G_UNLIKELY(batch->warp->grid->tracer) && !batch->is_on_barrier)
        trace_access(batch, batch->lanes, ACCESS_READ);
}

void event_writing(const Batch *batch, Lanes lanes, Role role)
{
    footprints_access(batch, lanes, role);
}

void event_write(const Batch *batch, Role role, Write write)
{
    shadow_write(batch, role, &write, only_lane(write.lane));
}

void event_writes(const Batch *batch, Role role, const Write *writes)
{
    shadow_write(batch, role, writes, batch->lanes);
}

void event_written(const Batch *batch, Lanes lanes, AccessKind kind)
{
    if (G_UNLIKELY(batch->warp->grid->tracer))
        trace_access(batch, lanes, kind);
}

void event_change(const Batch *batch, unsigned lane, uint64_t old, uint64_t value)
{
    if (G_UNLIKELY(batch->warp->grid->profile))
        profile_change(batch, lane, old, value);
}

void event_barrier(Warp *warp, const Strand *strand)
{
    if (warp->grid->tracer)
        trace_barrier(warp, strand);
}

void event_sync_lanes(const Warp *warp, Lanes lanes)
{
    if (lanes != ALL_LANES)
        shadow_catch_up(warp->block);
}

bool event_wants_steps(const Warp *warp)
{
    return warp->grid->tracer && trace_follows(warp);
}

void event_step(Warp *warp, const Instruction *instruction)
{
    trace_step(warp, instruction);
}

void event_instructions(const Warp *warp, Lanes lanes, uint64_t count)
{
    warp->grid->counts.instructions += count * count_lanes(lanes);
    if (G_UNLIKELY(warp->grid->profile))
        profile_instructions(warp, lanes, count);
}
