/* The inner loop: one strand runs until it meets another, waits or ends. */
#include "engine/sim/interpreter.h"

#include "engine/sim/ops/waiting.h"
#include "engine/sim/profile.h"
#include "engine/sim/trace.h"
#include "engine/sim/warp.h"

void warp_run(Warp *warp)
{
    const bool is_followed = warp->grid->tracer && trace_follows(warp);
    while (warp->fuel > 0 && warp->ready) {
        const Instruction *next = warp_activate(warp);
        const Instruction *const meeting = warp->meeting;
        const Lanes active = warp->active, live = warp->live;
        uint64_t weight = 0;
        do {
            if (G_UNLIKELY(is_followed))
                trace_step(warp, next);
            weight += next->weight;
            next = (G_UNLIKELY(warp->supervisor) ? warp->supervisor : next->run)(warp, next);
        } while (next && next != meeting);
        if (next)
            warp_pause(warp, next);
        if (warp->live != live) {
            collectives_resume(warp);
            barriers_resume(warp->block);
            cluster_resume(warp->block->cluster);
        }
        warp->grid->counts.instructions += weight * count_lanes(active);
        if (G_UNLIKELY(warp->grid->profile))
            profile_instructions(warp, active, weight);
    }
}
