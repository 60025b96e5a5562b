/* The limits are those of every GPU since Maxwell. */
#include "engine/sim/job.h"

#include "engine/model/each.h"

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
    g_free(job->parameters);
    g_free(job);
}

const char *job_check(const Job *job)
{
    const Index3 grid = job->grid_size, block = job->block_size;
    const Function *kernel = job->kernel;
    if (grid.x == 0 || grid.y == 0 || grid.z == 0)
        return "its grid has 0 blocks";
    if (block.x == 0 || block.y == 0 || block.z == 0)
        return "its blocks have 0 threads";
    if (MAX(block.x, block.y) > MAX_BLOCK_THREADS || block.z > MAX_BLOCK_DEPTH ||
        index3_volume(block) > MAX_BLOCK_THREADS)
        return "its blocks are too large";
    if (grid.x > INT32_MAX || MAX(grid.y, grid.z) > MAX_GRID_HEIGHT)
        return "its grid is too large";
    if (kernel->max_threads > 0 && index3_volume(block) > kernel->max_threads)
        return "its blocks exceed its launch bounds";
    const Index3 cluster = job->cluster_size;
    if (index3_volume(cluster) == 0 || grid.x % cluster.x || grid.y % cluster.y ||
        grid.z % cluster.z)
        return "its grid is no whole number of clusters";
    if (index3_volume(cluster) >
        (kernel->allows_large_clusters ? MAX_CLUSTER_SIZE : PORTABLE_CLUSTER_SIZE))
        return "its clusters are too large";
    const size_t fixed = MIN(function_needs(job->kernel).shared_size, DEFAULT_SHARED_SIZE);
    if (job->dynamic_size > MAX(DEFAULT_SHARED_SIZE - fixed, kernel->max_dynamic_size))
        return "it asks for too much shared memory";
    return NULL;
}
