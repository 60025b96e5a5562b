/* A name that a unit exports is looked up in its module, as a linker would. */
#include "engine/sim/ptx/unit.h"

void *unit_own(Unit *unit, void *block)
{
    g_ptr_array_add(unit->owned, block);
    return block;
}

const Symbol *unit_find(const Unit *unit, const char *name)
{
    const Symbol *own = g_hash_table_lookup(unit->symbols, name);
    if (own && !own->exported)
        return own;
    const Symbol *linked = g_hash_table_lookup(unit->module->exports, name);
    return linked ? linked : own;
}
