/* A swap keeps every sum, so only a check that looks at each element notices it. */
#include "engine/sim/runtime/spoil.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/each.h"
#include "engine/sim/protocol.h"

static uint64_t unit_at(const Region *region, size_t offset, size_t size)
{
    uint64_t unit = 0;
    memcpy(&unit, region->data + offset, size);
    return unit;
}

/* Swaps its largest and its smallest part, which no tolerance takes for each other. Where all are
 * alike there is no order to get wrong, and the value changes instead. */
static void spoil(const Region *region)
{
    const size_t size = region->size > sizeof(uint64_t) ? sizeof(uint64_t) : region->size;
    size_t least = 0, most = 0;
    for (size_t offset = 0; size > 0 && offset + size <= region->size; offset += size) {
        least = unit_at(region, offset, size) < unit_at(region, least, size) ? offset : least;
        most = unit_at(region, offset, size) > unit_at(region, most, size) ? offset : most;
    }
    const uint64_t low = unit_at(region, least, size), high = unit_at(region, most, size);
    memcpy(region->data + least, &high, size);
    memcpy(region->data + most, &(uint64_t){least == most ? ~low : low}, size);
}

void spoil_results(const Memory *memory, const char *kernel, unsigned launches)
{
    const char *setting = g_getenv(SIM_ENV_SPOIL);
    char *name = NULL;
    const long parameter = setting ? strtol(setting, &name, 10) : 0;
    if (!setting || *name != ',' || strcmp(name + 1, kernel) != 0)
        return;
    g_autoptr(GPtrArray) regions = memory_list(memory);
    FOR_EACH (const Region, region, regions)
        if (region->written_in > launches && (parameter < 0 || region->parameter == parameter))
            spoil(region);
}
