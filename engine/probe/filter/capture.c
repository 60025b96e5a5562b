/* Writes a launch with suspects as it was before it ran: the pages that it touched, with its stores
 * undone, and all of each variable. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/probe/filter/filter.h"
#include "engine/sim/capture/format.h"

enum {
    MOST_LATER_CAPTURES = 64,
    PAGES_AT_ONCE = 256
};

/* For the first launch in which an instruction is suspected, and for all later ones together. */
static const uint64_t FIRST_CAPTURE_BYTES = (uint64_t)2 << 30, LATER_CAPTURE_BYTES = 256 << 20;

typedef struct {
    FILE *file;
    const FilterPage *pages; /* in order */
    size_t count;
    uint8_t *undo; /* by their indices */
    bool is_whole;
} Capture;

bool capture_is_wanted(const Watch *watch, const FilterSuspect *suspects, size_t page_count)
{
    static uint64_t first_bytes, later_bytes;
    static unsigned later_count;
    const Unit *unit = watch->kernel->unit;
    const uint64_t size = (uint64_t)page_count * FILTER_PAGE;
    bool is_first = false;
    for (size_t site = 0; site < unit->code.site_count; site++)
        if (suspects[site].is_set && first_bytes + size <= FIRST_CAPTURE_BYTES) {
            is_first |= !unit->was_captured[site];
            unit->was_captured[site] = true;
        }
    if (!is_first &&
        (later_count == MOST_LATER_CAPTURES || later_bytes + size > LATER_CAPTURE_BYTES))
        return false;
    *(is_first ? &first_bytes : &later_bytes) += size;
    later_count += !is_first;
    return true;
}

/* `page` is the first that ends after `start`. */
static void put_bytes(Capture *capture, const Allocation *region, const FilterPage *page,
                      uint64_t start, uint64_t end)
{
    uint8_t *bytes = must_have(malloc(end - start));
    capture->is_whole &= device_copy(bytes, (const void *)start, end - start);
    for (; page < capture->pages + capture->count && page->address < end; page++) {
        const uint8_t *undo = capture->undo + (size_t)page->index * FILTER_PAGE;
        for (uint64_t at = page->address + page->written[0]; at < page->address + page->written[1];
             at++)
            if (at >= start && at < end)
                bytes[at - start] ^= undo[at - page->address];
    }
    capture_put_contents(capture->file, region->start, start - region->start, bytes, end - start);
    free(bytes);
}

static void put_region(Capture *capture, const Allocation *region)
{
    capture_put_text(capture->file,
                     (CapturePart){CAPTURE_REGION, CAPTURED_DEVICE, REST_UNKNOWN,
                                   .address = region->start, .size = region->end - region->start},
                     region->name);
    const FilterPage *page = capture->pages, *const last = page + capture->count;
    while (page < last && page->address + FILTER_PAGE <= region->start)
        page++;
    if (region->name != NULL)
        put_bytes(capture, region, page, region->start, region->end);
    for (size_t run; region->name == NULL && page < last && page->address < region->end;
         page += run) {
        for (run = 1; run < PAGES_AT_ONCE && page + run < last &&
                      page[run].address == page->address + run * FILTER_PAGE;)
            run++;
        const uint64_t end = page->address + run * FILTER_PAGE;
        put_bytes(capture, region, page,
                  page->address > region->start ? page->address : region->start,
                  end < region->end ? end : region->end);
    }
}

static int compare_ranges(const void *a, const void *b)
{
    const uint64_t first = ((const FilterRange *)a)->start,
                   second = ((const FilterRange *)b)->start;
    return (first > second) - (first < second);
}

/* Memory that is in no allocation is given as far as the launch used it. A copy from what the
 * runtime does not know would be the host's own read, and could crash. */
static void put_strays(Capture *capture, Footprint footprint)
{
    Footprint sorted = footprint_copy(footprint);
    if (sorted.count > 0)
        qsort(sorted.ranges, sorted.count, sizeof(FilterRange), compare_ranges);
    for (size_t index = 0; index < sorted.count;) {
        Allocation region = {sorted.ranges[index].start, .end = sorted.ranges[index].end};
        while (++index < sorted.count && sorted.ranges[index].start < region.end)
            region.end =
                sorted.ranges[index].end > region.end ? sorted.ranges[index].end : region.end;
        if (allocations_find(region.start) == NULL &&
            pool_memory_type(region.start) != MEMORY_UNREGISTERED &&
            pool_memory_type(region.end - 1) != MEMORY_UNREGISTERED)
            put_region(capture, &region);
    }
    free(sorted.ranges);
}

static bool is_of_unit(const Unit *unit, const Allocation *allocation)
{
    for (size_t index = 0; index < unit->variable_count; index++)
        if (unit->variables[index].name == allocation->name)
            return true;
    return false;
}

static void put_launch(Capture *capture, const Watch *watch, Footprint footprint)
{
    const Kernel *kernel = watch->kernel;
    Dl_info binary;
    if (dladdr(kernel->stub, &binary) != 0 && binary.dli_fname != NULL)
        capture_put_text(capture->file, (CapturePart){.kind = CAPTURE_BINARY},
                         basename(binary.dli_fname));
    const char *argument = watch->arguments;
    for (size_t index = 0; index < kernel->function->parameter_count; index++) {
        const size_t size = kernel->function->parameter_sizes[index];
        capture_put(capture->file, (CapturePart){CAPTURE_ARGUMENT, .length = size}, argument);
        argument += size;
    }
    for (const Allocation *next = allocations_after(0); next != NULL;
         next = allocations_after(next->end)) {
        Allocation region = *next;
        region.name = is_of_unit(kernel->unit, next) ? next->name : NULL;
        put_region(capture, &region);
    }
    put_strays(capture, footprint);
}

char *capture_launch(const Watch *watch, const FilterPage *pages, size_t count, Footprint footprint)
{
    const Shape *shape = &watch->shape;
    CaptureHeader header = {.grid = {shape->grid.x, shape->grid.y, shape->grid.z},
                            .block = {shape->block.x, shape->block.y, shape->block.z},
                            .dynamic_size = shape->shared_bytes,
                            .launch = watch->number,
                            .flags = watch->is_cooperative ? CAPTURE_IS_COOPERATIVE : 0};
    for (unsigned index = 0; index < shape->attribute_count; index++)
        if (shape->attributes[index].id == LAUNCH_CLUSTER_SIZE)
            memcpy(header.cluster, shape->attributes[index].value, sizeof header.cluster);
    char *suffix = must_print("-capture-%d-%u", getpid(), watch->number);
    char *path = must_print("%s%s", getenv(PROBE_ENV_REPORT), suffix);
    Capture capture = {capture_create(path, header, watch->kernel->name), pages, count,
                       .undo = malloc(count * FILTER_PAGE + 1)};
    capture.is_whole = capture.file != NULL && capture.undo != NULL &&
                       device_copy(capture.undo, watch->control.saved, count * FILTER_PAGE);
    if (capture.is_whole)
        put_launch(&capture, watch, footprint);
    if (capture.file == NULL || !capture_close(capture.file) || !capture.is_whole) {
        unlink(path);
        free(suffix);
        suffix = NULL;
    }
    free(capture.undo);
    free(path);
    return suffix;
}
