/* The simulated GPU: everything that outlasts a launch. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/sim/calls.h"
#include "engine/sim/ptx/module.h"
#include "engine/sim/race/work.h"

typedef enum {
    SCHEDULE_ROUND_ROBIN,
    SCHEDULE_LOWEST_FIRST,
    SCHEDULE_HIGHEST_FIRST,
    SCHEDULE_RANDOM,
} Schedule;

enum {
    MULTIPROCESSORS = 4, /* few, since programs size their grids by it */
    MAX_BLOCK_THREADS = 1024,
    MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_SIZE,
    MAX_BLOCK_DEPTH = 64,
    MAX_GRID_HEIGHT = 65535,
    DEFAULT_SHARED_SIZE = 48 << 10,
};

typedef struct Footprints Footprints;
typedef struct Hazards Hazards;
typedef struct Ledger Ledger;
typedef struct Origins Origins;
typedef struct Report Report;

typedef struct {
    Memory memory;
    Loader *loader;
    Calls *calls;
    Hazards *hazards;
    Footprints *footprints;
    Origins *origins; /* NULL until it is needed */
    Horizons horizons;
    Report *report;
    GHashTable *textures; /* Texture, whose address is its handle */

    Schedule schedule;
    GRand *random;
    char **kernels;        /* those to check; NULL for all */
    unsigned max_launches; /* of each kernel; 0 for no limit */
    bool records_buffers;
    GVariant *trace_request; /* or NULL */

    unsigned launches;
    uint64_t skipped_launches;
    Ledger *ledger;       /* NULL if every launch runs whole */
    bool is_astray;       /* see budget/losses.h */
    uint32_t next_thread; /* threads are numbered across launches */
    uint64_t streams;     /* how many device code has made */
    uint64_t ticks;       /* what the clock registers have last shown */
    GString *printed;     /* by device code, and not yet passed on */
} Device;

/* Whether the work that runs comes after the region was freed. */
static inline bool region_is_gone(const Region *region, const Horizons *horizons)
{
    return region->freed_by && work_standing(region->freed_by, horizons, false) != STANDING_BESIDE;
}

/* Whether the kernel of this plain name is among those to check. */
static inline bool device_checks(const Device *device, const char *kernel)
{
    return !device->kernels || g_strv_contains((const char *const *)device->kernels, kernel);
}
