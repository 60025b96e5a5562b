/* Questions about a running launch. */
#include "engine/sim/state.h"

#include "engine/model/each.h"

void grid_fail(Grid *grid, Ending ending)
{
    if (grid->ending == ENDING_WELL || ending == ENDING_GAVE_UP)
        grid->ending = ending;
}

ThreadId grid_thread_id(const Grid *grid, uint32_t thread)
{
    const uint32_t position = thread - grid->thread;
    return (ThreadId){index3_at(grid->job->grid_size, position / grid_block_span(grid)),
                      index3_at(grid->job->block_size, position % grid_block_span(grid))};
}

const Pointer *grid_pointer_to(const Grid *grid, const Region *region, uint64_t offset)
{
    const Pointer *best = NULL;
    FOR_EACH_VALUE (const Pointer, pointer, grid->pointers)
        if (pointer->region == region && pointer->address <= region->address + offset &&
            (!best || pointer->address > best->address))
            best = pointer;
    return best;
}
