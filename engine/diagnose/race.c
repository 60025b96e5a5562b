#include "engine/diagnose/race.h"

#include "engine/model/each.h"

Race *race_new(void)
{
    Race *race = g_new0(Race, 1);
    race->finding = finding_new();
    race->collisions = g_array_new(FALSE, FALSE, sizeof(Collision));
    race->accesses = g_ptr_array_new();
    race->omissions = g_array_new(FALSE, FALSE, sizeof(Omission));
    race->partners = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    race->hazards = g_ptr_array_new();
    race->overlaps = g_array_new(FALSE, FALSE, sizeof(Overlap));
    return race;
}

void race_free(Race *race)
{
    g_datalist_clear(&race->plans);
    g_hash_table_unref(race->partners);
    g_array_unref(race->omissions);
    finding_free(race->finding);
    g_array_unref(race->collisions);
    g_ptr_array_unref(race->accesses);
    g_ptr_array_unref(race->hazards);
    g_array_unref(race->overlaps);
    g_free(race);
}

void race_add_collision(Race *race, const Collision *collision)
{
    const Access *sides[] = {collision->first, collision->second};
    for (unsigned i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (race_involves(race, sides[i]))
            continue;
        g_ptr_array_add(race->accesses, (void *)sides[i]);
        g_hash_table_insert(race->partners, (void *)sides[i], g_hash_table_new(NULL, NULL));
    }
    g_hash_table_insert(g_hash_table_lookup(race->partners, collision->first),
                        (void *)collision->second, GUINT_TO_POINTER(race->collisions->len));
    g_array_append_val(race->collisions, *collision);
}

Collision *race_find_collision(const Race *race, const Access *first, const Access *second)
{
    GHashTable *later = g_hash_table_lookup(race->partners, first);
    void *index = NULL;
    return later != NULL && g_hash_table_lookup_extended(later, second, NULL, &index)
               ? &g_array_index(race->collisions, Collision, GPOINTER_TO_UINT(index))
               : NULL;
}

bool race_involves(const Race *race, const Access *access)
{
    return g_hash_table_contains(race->partners, access);
}

bool race_needs_order(const Race *race)
{
    FOR_EACH_VALUE (const Collision, collision, race->collisions)
        if (collision->needs_order)
            return true;
    return false;
}

unsigned race_count_needing_order(const Race *race)
{
    unsigned count = 0;
    FOR_EACH_VALUE (const Collision, collision, race->collisions)
        count += collision->needs_order;
    return count;
}

GPtrArray *races_in_kernel(const GPtrArray *races, const Kernel *kernel)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Race, race, races)
        if (race->kernel == kernel)
            g_ptr_array_add(found, race);
    return found;
}
