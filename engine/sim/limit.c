/* A skipped launch is taken to write each buffer that it is passed, unless its kernel has only ever
 * read through that parameter, and whatever else its kernel has written before. */
#include "engine/sim/limit.h"

#include "engine/model/each.h"
#include "engine/model/names.h"
#include "engine/sim/children.h"
#include "engine/sim/finish.h"
#include "engine/sim/job.h"
#include "engine/sim/known.h"

enum {
    MAX_SKIPS = 1 << 16 /* the program may launch for ever */
};

typedef enum {
    PASSAGE_READ = 1,
    PASSAGE_WRITTEN = 2,
} Passage;

/* What a kernel's launches have done. */
typedef struct {
    unsigned launches;
    GHashTable *written; /* the addresses of regions that were not passed */
    uint8_t passages[];  /* Passage, by row of the parameters */
} Habit;

static Habit *habit_of(Device *device, const Job *job)
{
    if (!device->habits)
        device->habits = g_hash_table_new(NULL, NULL);
    Habit *habit = g_hash_table_lookup(device->habits, job->kernel);
    if (!habit) {
        habit = g_malloc0(sizeof *habit + job->parameter_rows);
        habit->written = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(device->habits, job->kernel, habit);
    }
    return habit;
}

static Ending run_and_learn(Device *device, Job *job, Work *queued, Habit *habit)
{
    const unsigned before = device->launches, rows = job->parameter_rows;
    g_autofree uint64_t *parameters = g_memdup2(job->parameters, rows * sizeof *parameters);
    const Ending ending = job_run(device, job, queued);
    habit->launches++;
    g_autoptr(GPtrArray) others = memory_list(&device->memory);
    for (unsigned row = 0; row < rows; row++) {
        Region *region = memory_find(&device->memory, parameters[row]);
        if (!region)
            continue;
        habit->passages[row] |= (region->read_in > before ? PASSAGE_READ : 0) |
                                (region->written_in > before ? PASSAGE_WRITTEN : 0);
        g_ptr_array_remove_fast(others, region);
    }
    FOR_EACH (const Region, region, others)
        if (region->written_in > before)
            g_hash_table_add(habit->written, GSIZE_TO_POINTER(region->address));
    return ending;
}

static void spoil(Device *device, uint64_t address)
{
    Region *region = memory_find(&device->memory, address);
    if (region && region->kind != REGION_CONSTANT) {
        known_forget(region, ORIGIN_SKIPPED);
    }
}

static bool has_work_left(const Device *device)
{
    FOR_EACH (const Function, function, device->loader->functions) {
        if (!function->is_kernel || !function_is_defined(function) ||
            !device_checks(device, names_plain(function->name)))
            continue;
        const Habit *habit = g_hash_table_lookup(device->habits, function);
        if (!habit || habit->launches < device->max_launches)
            return true;
    }
    return false;
}

static void skip(Device *device, const Job *job, const Habit *habit)
{
    if (++device->skipped_launches == MAX_SKIPS || !has_work_left(device))
        device_cut_off(device);
    for (unsigned row = 0; row < job->parameter_rows; row++)
        if (habit->passages[row] != PASSAGE_READ)
            spoil(device, job->parameters[row]);
    GHashTableIter written;
    g_hash_table_iter_init(&written, habit->written);
    for (void *address; g_hash_table_iter_next(&written, &address, NULL);)
        spoil(device, GPOINTER_TO_SIZE(address));
}

Ending limit_run(Device *device, Job *job, Work *queued)
{
    if (device->max_launches == 0 || !device_checks(device, names_plain(job->kernel->name)))
        return job_run(device, job, queued);
    Habit *habit = habit_of(device, job);
    if (habit->launches < device->max_launches)
        return run_and_learn(device, job, queued, habit);
    skip(device, job, habit);
    job_free(job);
    return ENDING_WELL;
}
