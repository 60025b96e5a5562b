/* Atomics let threads take turns in any order. Here are the signs that the threads were not meant
 * to meet on the element at all, or were meant to meet in one particular order. */
#include "engine/repair/atomic/doubts.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/update_trace.h"
#include "engine/model/each.h"
#include "engine/source/cite.h"

/* What goes into a value. */
typedef struct {
    GHashTable *seen; /* the Variables of the locals that have been followed */
    GPtrArray *loads; /* Access */
    bool thread;      /* the thread's index */
    bool varies;      /* a local that a loop changes */
} Ingredients;

static void ingredients_clear(Ingredients *ingredients)
{
    g_hash_table_unref(ingredients->seen);
    g_ptr_array_unref(ingredients->loads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ingredients, ingredients_clear)

static void add_ingredients(Ingredients *ingredients, const Node *value);

static void add_local(Ingredients *ingredients, const Variable *local)
{
    if (!g_hash_table_add(ingredients->seen, (void *)local))
        return;
    if (local->initialiser != NULL)
        add_ingredients(ingredients, local->initialiser);
    FOR_EACH (const Access, access, local->accesses) {
        if (access->kind == ACCESS_READ)
            continue;
        ingredients->varies |= node_is_loop(access->operation->parent);
        add_ingredients(ingredients, access->operation);
    }
}

static void add_ingredients(Ingredients *ingredients, const Node *value)
{
    g_autoptr(GPtrArray) accesses = node_accesses(value);
    FOR_EACH (const Access, access, accesses)
        if (variable_is_memory(access->variable))
            g_ptr_array_add(ingredients->loads, (void *)access);
    FOR_EACH_NODE (node, value) {
        ingredients->thread |= node->kind == NODE_BUILTIN && node->builtin == BUILTIN_THREAD_INDEX;
        if (node->kind == NODE_NAME && node->variable->storage == STORAGE_LOCAL)
            add_local(ingredients, node->variable);
    }
}

/* `value` may be NULL. */
static Ingredients ingredients_of(const Node *value)
{
    Ingredients ingredients = {g_hash_table_new(NULL, NULL), g_ptr_array_new(), false, false};
    if (value != NULL)
        add_ingredients(&ingredients, value);
    return ingredients;
}

static const Node *subscript_of(const Access *access)
{
    FOR_EACH_NODE (node, access->node)
        if (node->kind == NODE_INDEX)
            return node_child(node, 1);
    return NULL;
}

static bool is_contended(const Access *load, const GPtrArray *races)
{
    if (races != NULL)
        FOR_EACH (const Race, race, races)
            if (g_ptr_array_find(race->accesses, load, NULL))
                return true;
    return load->kind == ACCESS_ATOMIC;
}

/* Another variable that threads are changing too, and that the new value is computed from. */
static const Variable *entangled_with(const Transaction *transaction, const GPtrArray *races)
{
    const Access *write = transaction->update->write;
    g_auto(Ingredients) value = ingredients_of(node_child(write->operation, 1));
    FOR_EACH (const Access, load, value.loads)
        if (load->variable != write->variable && !transaction_covers(transaction, load) &&
            is_contended(load, races) && flow_concurrent(load->node, write->node))
            return load->variable;
    return NULL;
}

char *doubts_about(const Transaction *transaction, const Race *race, const GPtrArray *races)
{
    const Update *update = transaction->update;
    const char *name = race->finding->variable;
    const Node *write = update->write->node;
    const bool commutes = update->family != FAMILY_OTHER;
    g_auto(Ingredients) index = ingredients_of(subscript_of(update->write));
    const bool by_position = index.thread && index.loads->len == 0;
    if (commutes)
        return NULL;
    if (by_position && index.varies && update->guard == NULL)
        return g_strdup_printf(
            "Each turn of the loop hands the elements of %s to other threads, and the "
            "update on %s depends on the order of the turns. End each turn with a barrier, or "
            "with the kernel if it spans blocks.",
            name, cite(write));
    const Variable *other = entangled_with(transaction, races);
    if (other == NULL)
        return NULL;
    return g_strdup_printf(
        "%s computes %s from %s, which other threads change too, so an atomic on each "
        "would still mix their turns. Accumulate plain sums instead, and derive %s from them "
        "once all threads have finished.",
        cite_opening(write), name, other->name, name);
}
