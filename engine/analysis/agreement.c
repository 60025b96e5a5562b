#include "engine/analysis/agreement.h"

#include "engine/analysis/symbolic/facts.h"
#include "engine/model/each.h"

/* Threads that the kernel does not tell apart are one thread to the solver. That holds for what
 * they compute, and not for what an atomic or a changing variable gives them. */
static bool is_opaque(const Term *value, unsigned differing)
{
    g_autoptr(GPtrArray) parts = term_parts(value);
    FOR_EACH (const Term, part, parts)
        if (part->kind == TERM_UNKNOWN && (part->sources & differing))
            return true;
    return false;
}

bool agreement_is_proved(const Access *first, const Access *second, bool in_block)
{
    g_autoptr(Facts) facts = facts_take(first->node->kernel);
    Terms *terms = facts->terms;
    const Footprint *a = facts_footprint(facts, first), *b = facts_footprint(facts, second);
    const unsigned differing = FROM_THREAD | (in_block ? 0 : FROM_BLOCK);
    if (a == NULL || b == NULL || a->value == NULL || b->value == NULL ||
        first->node->type->name != second->node->type->name || is_opaque(a->value, differing) ||
        is_opaque(b->value, differing))
        return false;
    if (a->value == b->value && (a->value->sources & FROM_VARYING) == 0)
        return true;
    const Term *differ = term_binary(terms, OP_NOT_EQUAL, facts_side(facts, a->value, 0),
                                     facts_side(facts, b->value, 1));
    const Term *meet =
        term_and(terms, facts_meet(facts, a, b), facts_share(facts, in_block ? FROM_BLOCK : 0));
    for (unsigned side = 0; side < 2; side++)
        meet = term_and(terms, meet, facts_side(facts, (side ? b : a)->bounds, side));
    return facts_ask(facts, term_and(terms, meet, differ)) == ANSWER_NO;
}

unsigned agreement_idle_axes(const Access *write)
{
    g_autoptr(Facts) facts = facts_take(write->node->kernel);
    const Footprint *store = facts_footprint(facts, write);
    if (store == NULL || store->value == NULL)
        return 0;
    const unsigned used = store->guard->sources | store->address->sources | store->value->sources;
    return (facts->execution->axes & FROM_THREAD & ~used) / FROM_THREAD_X;
}
