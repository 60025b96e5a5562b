/* Each region has a version, which moves on whenever it may have changed. The host writes managed
 * and pinned memory unseen, so that never counts as unchanged. */
#include "engine/sim/budget/repeats.h"

#include "engine/model/each.h"

typedef struct {
    uint64_t address, size;
    unsigned number;  /* of the region */
    uint64_t version; /* as the launch left it */
    bool reads, writes, steers;
} Use;

static void precedent_free(void *precedent)
{
    g_array_unref(((Precedent *)precedent)->uses);
    g_free(precedent);
}

GHashTable *repeats_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 precedent_free);
}

static GBytes *key_of(const Job *job)
{
    const Index3 sizes[] = {job->grid_size,
                            job->block_size,
                            job->cluster_size,
                            {job->dynamic_size, job->is_cooperative, job->starts_early}};
    GByteArray *key = g_byte_array_append(g_byte_array_new(), (const guint8 *)sizes, sizeof sizes);
    g_byte_array_append(key, (guint8 *)job->parameters,
                        job->parameter_rows * sizeof *job->parameters);
    return g_byte_array_free_to_bytes(key);
}

static Repeat repeat_by(const Use *use, const Grid *grid)
{
    const Region *region = memory_find(&grid->device->memory, use->address);
    if (!region || region->address != use->address || region->size != use->size || region->freed_by)
        return REPEAT_NONE;
    if (region->number == use->number && region->version == use->version &&
        !region_is_exposed(region) && !(use->reads && use->writes))
        return REPEAT_OF_RESULTS;
    return use->steers ? REPEAT_NONE : REPEAT_OF_ACCESSES;
}

Repeat repeats_find(GHashTable *repeats, const Grid *grid, const Precedent **precedent)
{
    g_autoptr(GBytes) key = key_of(grid->job);
    *precedent = g_hash_table_lookup(repeats, key);
    if (!*precedent)
        return REPEAT_NONE;
    Repeat repeat = REPEAT_OF_RESULTS;
    FOR_EACH_VALUE (const Use, use, (*precedent)->uses) {
        const Repeat own = repeat_by(use, grid);
        repeat = MIN(repeat, own);
    }
    return repeat;
}

void repeats_add(GHashTable *repeats, const Grid *grid, const Effects *effects, Touched touched)
{
    g_autoptr(GPtrArray) steering =
        effects_regions(effects, effects->steering, &grid->device->memory, grid->job->parameters);
    g_autoptr(GPtrArray) all = g_ptr_array_copy(touched.read, NULL, NULL);
    g_ptr_array_extend(all, touched.written, NULL, NULL);
    Precedent *precedent = g_new(Precedent, 1);
    *precedent = (Precedent){grid->number, grid->settlement, grid->estimate, grid->counts,
                             g_array_new(FALSE, FALSE, sizeof(Use))};
    FOR_EACH (Region, region, all) {
        const bool reads = g_ptr_array_find(touched.read, region, NULL);
        const Use use = {region->address,
                         region->size,
                         region->number,
                         region->version,
                         reads,
                         g_ptr_array_find(touched.written, region, NULL),
                         reads && g_ptr_array_find(steering, region, NULL)};
        g_array_append_val(precedent->uses, use);
    }
    g_hash_table_replace(repeats, key_of(grid->job), precedent);
}

void repeats_list(const Precedent *precedent, Memory *memory, Touched touched)
{
    FOR_EACH_VALUE (const Use, use, precedent->uses) {
        GPtrArray *regions = use->writes ? touched.written : touched.read;
        Region *region = memory_find(memory, use->address);
        if (!g_ptr_array_find(regions, region, NULL))
            g_ptr_array_add(regions, region);
    }
}
