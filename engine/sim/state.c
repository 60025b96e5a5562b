/* Questions about a running launch. */
#include "engine/sim/state.h"

#include "engine/model/each.h"

void grid_fail(Grid *grid, Ending ending)
{
    if (grid->ending == ENDING_WELL || ending == ENDING_GAVE_UP)
        grid->ending = ending;
}

Index3 grid_block_index(const Grid *grid, uint64_t position)
{
    const Index3 size = grid->job->cluster_size,
                 own = index3_at(size, position % index3_volume(size));
    const Index3 cluster =
        index3_at(index3_divide(grid->job->grid_size, size), position / index3_volume(size));
    return (Index3){cluster.x * size.x + own.x, cluster.y * size.y + own.y,
                    cluster.z * size.z + own.z};
}

uint64_t grid_block_position(const Grid *grid, Index3 index)
{
    const Index3 size = grid->job->cluster_size;
    const uint64_t cluster =
        index3_position(index3_divide(grid->job->grid_size, size), index3_divide(index, size));
    return cluster * index3_volume(size) +
           index3_position(size, (Index3){index.x % size.x, index.y % size.y, index.z % size.z});
}

ThreadId grid_thread_id(const Grid *grid, uint32_t thread)
{
    const uint32_t position = thread - grid->thread;
    return (ThreadId){grid_block_index(grid, position / grid_block_span(grid)),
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
