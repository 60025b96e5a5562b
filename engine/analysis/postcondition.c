/* The stored value is substituted for the loads, and the solver looks for a counterexample. */
#include "engine/analysis/postcondition.h"

#include "engine/analysis/symbolic/facts.h"
#include "engine/model/each.h"

bool postcondition_holds(const Access *store, const GPtrArray *reads, const GArray *literals)
{
    g_autoptr(Facts) facts = facts_take(store->node->kernel);
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    Terms *terms = facts->terms;
    const Footprint *stored = facts_footprint(facts, store);
    const Node *value = node_child(store->operation, 1);
    /* Terms show neither rounding nor a change of sign. */
    if (stored == NULL || stored->value == NULL || value == NULL ||
        value->type->name != store->node->type->name)
        return false;
    FOR_EACH (const Access, read, reads) {
        const Footprint *loaded = facts_footprint(facts, read);
        if (loaded == NULL || loaded->value == NULL || read->node->type->name != value->type->name)
            return false;
        g_hash_table_insert(replaced, (void *)loaded->value, (void *)stored->value);
    }
    const Term *fails = stored->guard;
    FOR_EACH_VALUE (const Literal, literal, literals) {
        const Term *test = g_hash_table_lookup(facts->execution->values, literal->node);
        if ((test = term_substitute(terms, test, replaced)) != NULL)
            fails = term_and(terms, fails, literal->negated ? test : term_not(terms, test));
    }
    return facts_ask(facts, facts_side(facts, fails, 0)) == ANSWER_NO;
}
