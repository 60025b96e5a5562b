/* A launch repeats an earlier one if kernel, shape and arguments are the same, and so are the
 * inputs that steered the earlier one. Which those are shows only when it has run. So the second
 * launch is watched too, with a digest taken just before it, and the third can be the first repeat.
 */
#include <stdlib.h>
#include <string.h>

#include "engine/probe/filter/filter.h"

enum {
    REMEMBERED_LAUNCHES = 256,
    HASH_BLOCKS = 1024,
    HASH_RANGES_AT_ONCE = 32,
};

/* The latest of each kind, with `arguments` its own. */
static struct {
    Watch watch;
    Footprint footprint;
} earlier[REMEMBERED_LAUNCHES];
static size_t oldest;

static bool is_same_launch(const Watch *first, const Watch *second)
{
    return first->kernel != NULL && first->kernel->function == second->kernel->function &&
           memcmp(&first->shape.grid, &second->shape.grid, sizeof(Dim3)) == 0 &&
           memcmp(&first->shape.block, &second->shape.block, sizeof(Dim3)) == 0 &&
           first->shape.shared_bytes == second->shape.shared_bytes &&
           first->shape.attribute_count == 0 && second->shape.attribute_count == 0 &&
           memcmp(first->arguments, second->arguments, first->argument_bytes) == 0;
}

static size_t find_earlier(const Watch *watch)
{
    size_t index = 0;
    while (index < REMEMBERED_LAUNCHES && !is_same_launch(&earlier[index].watch, watch))
        index++;
    return index;
}

/* Only memory that is known to be there still can be read. */
static bool take_digest(Watch *watch, Footprint footprint)
{
    uint64_t longest = 0;
    for (const FilterRange *range = footprint.ranges; range < footprint.ranges + footprint.count;
         range++) {
        if (!range->steers)
            continue;
        const Allocation *allocation = allocations_find(range->start);
        if (allocation == NULL || allocation->end < range->end)
            return false;
        longest = range->end - range->start > longest ? range->end - range->start : longest;
    }
    if (longest == 0)
        return true;
    const size_t size = footprint.count * sizeof(FilterRange);
    uint64_t *total = pool_reserve(POOL_RANGES, sizeof *total + size);
    if (total == NULL)
        return false;
    void *ranges = total + 1;
    unsigned count = footprint.count;
    const Dim3 grid = {longest / FILTER_PAGE < HASH_BLOCKS ? longest / FILTER_PAGE + 1
                                                           : HASH_BLOCKS,
                       count < HASH_RANGES_AT_ONCE ? count + 1 : HASH_RANGES_AT_ONCE, 1};
    return RUNTIME(cudaMemset)(total, 0, sizeof *total) == 0 &&
           device_copy(ranges, footprint.ranges, size) &&
           RUNTIME(cudaLaunchKernel)(&watch->kernel->unit->hash, grid,
                                     (Dim3){FILTER_HELPER_THREADS, 1, 1},
                                     (void *[]){&ranges, &count, &total}, 0, NULL) == 0 &&
           device_copy(&watch->digest, total, sizeof *total);
}

const Footprint *repeats_find(Watch *watch)
{
    const size_t index = find_earlier(watch);
    if (index == REMEMBERED_LAUNCHES)
        return NULL;
    const Watch *known = &earlier[index].watch;
    watch->has_digest = take_digest(watch, earlier[index].footprint);
    watch->original = known->number;
    return watch->has_digest && known->has_digest && watch->digest == known->digest
               ? &earlier[index].footprint
               : NULL;
}

void repeats_remember(const Watch *watch, Footprint footprint)
{
    size_t index = find_earlier(watch);
    if (index == REMEMBERED_LAUNCHES)
        index = oldest++ % REMEMBERED_LAUNCHES;
    const Footprint before = earlier[index].footprint;
    free(earlier[index].watch.arguments);
    earlier[index].watch = *watch;
    earlier[index].watch.arguments = memcpy(must_have(malloc(watch->argument_bytes + 1)),
                                            watch->arguments, watch->argument_bytes);
    earlier[index].watch.has_digest &=
        before.count == footprint.count &&
        (before.count == 0 ||
         memcmp(before.ranges, footprint.ranges, before.count * sizeof(FilterRange)) == 0);
    free(before.ranges);
    earlier[index].footprint = footprint_copy(footprint);
}
