/* Reads the environment. */
#include "engine/sim/settings.h"

#include "engine/sim/budget/budget.h"
#include "engine/sim/calls.h"
#include "engine/sim/race/footprints.h"
#include "engine/sim/race/hazards.h"
#include "engine/sim/report.h"

static Schedule schedule_named(const char *name)
{
    static const char *const names[] = {"round-robin", "lowest-first", "highest-first", "random"};
    for (Schedule schedule = 0; schedule < G_N_ELEMENTS(names); schedule++)
        if (g_strcmp0(name, names[schedule]) == 0)
            return schedule;
    return SCHEDULE_ROUND_ROBIN;
}

static uint64_t number_in(const char *variable)
{
    const char *text = g_getenv(variable);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

Device *device_new(void)
{
    const uint64_t seed = number_in(SIM_ENV_SEED);
    const char *kernels = g_getenv(SIM_ENV_KERNELS), *trace = g_getenv(SIM_ENV_TRACE);
    Device *device = g_new(Device, 1);
    *device = (Device){
        .calls = calls_new(),
        .hazards = hazards_new(),
        .footprints = footprints_new(),
        .horizons = {horizon_new(), .rumoured = horizon_new()},
        .report = report_new(g_getenv(SIM_ENV_RECORDS)),
        .textures = g_hash_table_new_full(NULL, NULL, g_free, NULL),
        .schedule = schedule_named(g_getenv(SIM_ENV_ORDER)),
        .random = g_rand_new_with_seed_array((guint32[]){seed, seed >> 32}, 2),
        .kernels = kernels ? g_strsplit(kernels, ",", -1) : NULL,
        .max_launches = number_in(SIM_ENV_MAX_LAUNCHES),
        .ledger = ledger_new(),
        .records_buffers = g_getenv(SIM_ENV_BUFFERS) != NULL,
        .next_thread = WARP_SIZE,
        .printed = g_string_new(NULL),
    };
    if (trace)
        device->trace_request =
            g_variant_parse(G_VARIANT_TYPE(RECORD_TRACE_REQUEST), trace, NULL, NULL, NULL);
    memory_init(&device->memory);
    device->loader = loader_new(&device->memory, g_getenv(SIM_ENV_TOOLKIT));
    return device;
}
