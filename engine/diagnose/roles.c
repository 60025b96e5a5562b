#include "engine/diagnose/roles.h"

#include "engine/diagnose/index.h"
#include "engine/model/each.h"

struct Rules {
    GPtrArray *updates;
    GHashTable *by_access; /* Access -> Update */
};

static void add_rule(GHashTable *rules, const Update *update)
{
    g_hash_table_insert(rules, (void *)update->write, (void *)update);
    FOR_EACH (Access, read, update->reads)
        g_hash_table_insert(rules, read, (void *)update);
}

/* A companion, and the test of it that breaks a tie, go by the rule of the variable they follow. */
static void add_companions(GHashTable *rules, const Update *update)
{
    FOR_EACH (Access, store, update->companions) {
        if (!g_hash_table_contains(rules, store) && !index_is_per_thread(store->node))
            g_hash_table_insert(rules, store, (void *)update);
        FOR_EACH (Access, read, store->variable->accesses)
            if (update->tie_break != NULL && node_contains(update->tie_break, read->node))
                g_hash_table_insert(rules, read, (void *)update);
    }
}

Rules *rules_new(const GPtrArray *races)
{
    Rules *rules = g_new(Rules, 1);
    *rules = (Rules){g_ptr_array_new_with_free_func((GDestroyNotify)update_free),
                     g_hash_table_new(NULL, NULL)};
    FOR_EACH (const Race, race, races)
        FOR_EACH (const Access, access, race->variable->accesses) {
            Update *update =
                access->kind != ACCESS_READ && !access->in_library ? update_of(access) : NULL;
            if (update != NULL) {
                g_ptr_array_add(rules->updates, update);
                add_rule(rules->by_access, update);
            }
        }
    FOR_EACH (const Update, update, rules->updates)
        add_companions(rules->by_access, update);
    return rules;
}

void rules_free(Rules *rules)
{
    g_ptr_array_unref(rules->updates);
    g_hash_table_unref(rules->by_access);
    g_free(rules);
}

const Update *rule_of(const Context *context, const Access *access)
{
    return g_hash_table_lookup(context->rules->by_access, access);
}

bool is_overwrite(const Context *context, const Access *access)
{
    return access->kind == ACCESS_WRITE && !access->in_library && rule_of(context, access) == NULL;
}

const Collision *self_collision(const Context *context, const Access *write)
{
    FOR_EACH_VALUE (const Collision, collision, context->race->collisions)
        if (collision->first == write && collision->second == write)
            return collision;
    return NULL;
}

bool is_contested(const Context *context, const Access *write)
{
    if (self_collision(context, write) != NULL)
        return true;
    const Update *rule = rule_of(context, write);
    FOR_EACH_VALUE (const Collision, collision, context->race->collisions)
        if (rule != NULL && rule_of(context, collision->first) == rule &&
            rule_of(context, collision->second) == rule)
            return true;
    return false;
}

bool is_offer(const Context *context, const Access *write)
{
    const Collision *collision = self_collision(context, write);
    if (collision == NULL || !is_overwrite(context, write))
        return false;
    const Node *value = node_child(write->operation, 1);
    return !collision->hazard->same_value && !(value != NULL && value->is_constant);
}
