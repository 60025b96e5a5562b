/* A place for a resident block. It is used again, with its rows and its shared memory, for each
 * block that follows. Shared memory starts unknown. */
#include "engine/sim/block.h"
#include "engine/model/each.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/known.h"
#include "engine/sim/race/order.h"
#include "engine/sim/report.h"
#include "engine/sim/state.h"
#include "engine/sim/warp.h"

static Block *block_new(Grid *grid, Cluster *cluster, unsigned rank)
{
    Block *block = g_new0(Block, 1);
    block->grid = grid;
    block->cluster = cluster;
    block->rank = rank;
    block->warps = g_aligned_alloc(grid->block_warps, sizeof(Warp), _Alignof(Warp));
    block->shared = g_ptr_array_new_with_free_func((GDestroyNotify)region_free);
    for (unsigned index = 0; index < grid->block_warps; index++)
        warp_init(&block->warps[index], block, index);
    return block;
}

static void clear_barriers(Block *block)
{
    for (Barrier *barrier = block->barriers; barrier < block->barriers + BARRIER_COUNT; barrier++)
        if (barrier->arrived > 0) {
            clock_unref(barrier->clock);
            *barrier = (Barrier){0};
        }
}

static void block_free(Block *block)
{
    clear_barriers(block);
    order_reset(block);
    for (unsigned index = 0; index < block->grid->block_warps; index++)
        warp_clear(&block->warps[index]);
    g_aligned_free(block->warps);
    g_ptr_array_unref(block->shared);
    g_clear_pointer(&block->guests, g_hash_table_unref);
    g_free(block);
}

static void wipe(Region *region)
{
    memset(region->data, 0, region->size);
    if (!region_is_reserved(region))
        known_forget(region, ORIGIN_NONE);
}

static void block_start(Block *block, uint64_t position)
{
    const Grid *grid = block->grid;
    block->index = grid_block_index(grid, position);
    block->thread = grid->thread + position * grid_block_span(grid);
    block->live = index3_volume(grid->job->block_size);
    block->effort = 0;
    block->has_stored = block->is_halted = false;
    clear_barriers(block);
    order_reset(block);
    FOR_EACH (Region, region, block->shared)
        if (region)
            wipe(region);
    for (unsigned index = 0; index < grid->block_warps; index++) {
        block->warps[index].thread = block->thread + index * WARP_SIZE;
        warp_start(&block->warps[index], low_bits(MIN(block->live - index * WARP_SIZE, WARP_SIZE)));
    }
}

Cluster *cluster_new(Grid *grid)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->size = index3_volume(grid->job->cluster_size);
    for (unsigned rank = 0; rank < cluster->size; rank++)
        cluster->blocks[rank] = block_new(grid, cluster, rank);
    return cluster;
}

static void clear_cluster_barrier(Cluster *cluster)
{
    for (size_t index = 0; index < G_N_ELEMENTS(cluster->released); index++) {
        g_clear_pointer(&cluster->released[index], clock_unref);
        g_clear_pointer(&cluster->passed[index], clock_unref);
    }
}

void cluster_free(Cluster *cluster)
{
    clear_cluster_barrier(cluster);
    for (unsigned rank = 0; rank < cluster->size; rank++)
        block_free(cluster->blocks[rank]);
    g_free(cluster);
}

void cluster_start(Cluster *cluster, uint64_t position)
{
    clear_cluster_barrier(cluster);
    for (unsigned rank = 0; rank < cluster->size; rank++)
        block_start(cluster->blocks[rank], position + rank);
    cluster->live = cluster->size;
    cluster->thread = cluster->blocks[0]->thread;
}

static Region *copy_of(const Grid *grid, const Variable *variable)
{
    Region *region =
        region_new(REGION_SHARED, variable->is_dynamic ? grid->job->dynamic_size : variable->size);
    g_assert(region);
    region->address = SHARED_WINDOW + variable->address;
    region->symbol =
        variable->is_dynamic && grid->needs.dynamic ? grid->needs.dynamic->name : variable->name;
    wipe(region);
    return region;
}

/* ptxas would reject such a kernel. Only variables that are used count, since unoptimised code also
 * names those of branches that the optimiser drops. */
static void count_static_size(Block *block, const Region *region)
{
    const Grid *grid = block->grid;
    block->static_size += region->size;
    if (block->static_size > DEFAULT_SHARED_SIZE)
        report_host_fault(grid->device->report, FAULT_LAUNCH, NULL, grid->name,
                          SAY_SIM_TOO_MUCH_STATIC, grid->name, DEFAULT_SHARED_SIZE >> 10);
}

Region *block_shared(Block *block, uint64_t address)
{
    const GPtrArray *variables = block->grid->device->loader->shared_variables;
    const uint64_t stretch = (address - SHARED_WINDOW) / SHARED_STRETCH;
    if (stretch >= variables->len)
        return NULL;
    if (stretch >= block->shared->len)
        g_ptr_array_set_size(block->shared, (int)stretch + 1);
    if (block->shared->pdata[stretch])
        return block->shared->pdata[stretch];
    const Variable *variable = variables->pdata[stretch];
    Region *region = block->shared->pdata[stretch] = copy_of(block->grid, variable);
    if (!variable->is_dynamic && !region_is_reserved(region))
        count_static_size(block, region);
    return region;
}
