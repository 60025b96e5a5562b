#include "engine/diagnose/race.h"

#include "engine/model/each.h"

Race *race_new(void)
{
    Race *race = g_new0(Race, 1);
    race->finding = finding_new();
    race->collisions = g_array_new(FALSE, FALSE, sizeof(Collision));
    race->accesses = g_ptr_array_new();
    return race;
}

void race_free(Race *race)
{
    finding_free(race->finding);
    g_array_unref(race->collisions);
    g_ptr_array_unref(race->accesses);
    g_free(race);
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
