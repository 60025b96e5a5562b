/* The limits are those of every GPU since Maxwell. */
#include "engine/sim/job.h"

#include "engine/model/each.h"
#include "engine/report/sentences/simulator.h"

Job *job_new(Function *kernel, Index3 grid_size, Index3 block_size, size_t dynamic_size)
{
    Job *job = g_new(Job, 1);
    *job = (Job){kernel, grid_size, block_size, .dynamic_size = dynamic_size};
    const unsigned *cluster = kernel->cluster_size;
    job->cluster_size = (Index3){MAX(cluster[0], 1), MAX(cluster[1], 1), MAX(cluster[2], 1)};
    FOR_EACH_VALUE (const Slot, slot, kernel->parameters)
        job->parameter_rows = slot->start.row + slot_rows(slot);
    job->parameters = g_new0(uint64_t, job->parameter_rows);
    return job;
}

void job_free(Job *job)
{
    clock_unref(job->known);
    g_clear_pointer(&job->blocks, g_array_unref);
    g_free(job->parameters);
    g_free(job);
}

const char *job_check(const Job *job)
{
    const Index3 grid = job->grid_size, block = job->block_size;
    const Function *kernel = job->kernel;
    if (grid.x == 0 || grid.y == 0 || grid.z == 0)
        return SAY_SIM_NO_BLOCKS;
    if (block.x == 0 || block.y == 0 || block.z == 0)
        return SAY_SIM_NO_THREADS;
    if (MAX(block.x, block.y) > MAX_BLOCK_THREADS || block.z > MAX_BLOCK_DEPTH ||
        index3_volume(block) > MAX_BLOCK_THREADS)
        return SAY_SIM_BLOCKS_TOO_LARGE;
    if (grid.x > INT32_MAX || MAX(grid.y, grid.z) > MAX_GRID_HEIGHT)
        return SAY_SIM_GRID_TOO_LARGE;
    if (kernel->max_threads > 0 && index3_volume(block) > kernel->max_threads)
        return SAY_SIM_PAST_LAUNCH_BOUNDS;
    const Index3 cluster = job->cluster_size;
    if (index3_volume(cluster) == 0 || grid.x % cluster.x || grid.y % cluster.y ||
        grid.z % cluster.z)
        return SAY_SIM_PARTIAL_CLUSTER;
    if (index3_volume(cluster) >
        (kernel->allows_large_clusters ? MAX_CLUSTER_SIZE : PORTABLE_CLUSTER_SIZE))
        return SAY_SIM_CLUSTERS_TOO_LARGE;
    const size_t fixed = MIN(function_needs(job->kernel).shared_size, DEFAULT_SHARED_SIZE);
    if (job->dynamic_size > MAX(DEFAULT_SHARED_SIZE - fixed, kernel->max_dynamic_size))
        return SAY_SIM_TOO_MUCH_SHARED;
    return NULL;
}
