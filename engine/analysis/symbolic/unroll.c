/* What an exact execution knows of a loop beyond its induction variables. A probe gives each
 * local's next value as a term, so rounds are tried by substitution, without running the code
 * again. */
#include <string.h>

#include "engine/analysis/symbolic/interpreter.h"
#include "engine/model/each.h"

enum {
    MOST_UNROLLED = 64,
    MOST_ROUND_BITS = 40,
};

static bool can_index(const Recurrence *recurrence)
{
    const Type *type = recurrence->variable->type;
    return type_is_integer(type) || type->kind == TYPE_POINTER;
}

/* Maps the probe's values to `values`, one for each recurrence; NULL leaves it unknown. */
static GHashTable *substitution(const GArray *probed, const Term *const *values)
{
    GHashTable *replaced = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < probed->len; i++)
        if (values[i] != NULL)
            g_hash_table_insert(replaced, (void *)g_array_index(probed, Recurrence, i).value,
                                (void *)values[i]);
    return replaced;
}

static const Term **starts_of(const GArray *probed)
{
    const Term **values = g_new0(const Term *, probed->len + 1);
    for (unsigned i = 0; i < probed->len; i++)
        if (can_index(&g_array_index(probed, Recurrence, i)))
            values[i] = g_array_index(probed, Recurrence, i).start;
    return values;
}

/* Makes `values` those of the next round. Returns `goes_on` as it is in this one. */
static const Term *step(Terms *terms, const GArray *probed, const Term **values,
                        const Term *goes_on)
{
    g_autoptr(GHashTable) replaced = substitution(probed, values);
    for (unsigned i = 0; i < probed->len; i++)
        if (values[i] != NULL)
            values[i] = term_substitute(terms, g_array_index(probed, Recurrence, i).next, replaced);
    return term_substitute(terms, goes_on, replaced);
}

/* Whether a local runs through numbers in uneven steps, as the stride of a tree's levels does. */
static bool has_uneven_counter(Terms *terms, const GArray *probed)
{
    g_autofree const Term **first = starts_of(probed), **second = starts_of(probed),
                          **third = starts_of(probed);
    step(terms, probed, second, NULL);
    step(terms, probed, third, NULL);
    step(terms, probed, third, NULL);
    for (unsigned i = 0; i < probed->len; i++) {
        const Recurrence *recurrence = &g_array_index(probed, Recurrence, i);
        const Term *sum = term_residue(terms, recurrence->next, recurrence->variable->type->size);
        const bool is_even = (term_is(sum, OP_ADD) || term_is(sum, OP_SUBTRACT)) &&
                             sum->operands[0] == recurrence->value &&
                             sum->operands[1]->kind == TERM_NUMBER;
        if (first[i] != NULL && !is_even && second[i]->kind == TERM_NUMBER &&
            third[i]->kind == TERM_NUMBER)
            return true;
    }
    return false;
}

/* The first round of a loop with a barrier is always run, so that the barrier also stands between
 * what comes before the loop and what comes in later rounds or after it. */
unsigned unroll_count(Terms *terms, const Node *loop, const GArray *probed, const Term *goes_on)
{
    bool has_barrier = false, has_powers = false;
    FOR_EACH_NODE (node, loop) {
        has_barrier |= node_is_barrier(node);
        has_powers |= (node->op == OP_SHIFT_LEFT || node->op == OP_SHIFT_RIGHT) &&
                      !node_child(node, 1)->is_constant;
    }
    if (!(has_barrier && has_powers) && !has_uneven_counter(terms, probed))
        return has_barrier;
    g_autofree const Term **values = starts_of(probed);
    for (unsigned count = 1; count <= MOST_UNROLLED; count++)
        if (term_is_number(step(terms, probed, values, goes_on), 0))
            return count;
    return has_barrier;
}

GHashTable *unroll_alternations(Terms *terms, const GArray *probed, const Term *round)
{
    g_autofree const Term **even = starts_of(probed), **odd = starts_of(probed),
                          **again = starts_of(probed);
    for (bool is_closed = false; !is_closed;) {
        const gsize size = probed->len * sizeof *even;
        step(terms, probed, memcpy(odd, even, size), NULL);
        step(terms, probed, memcpy(again, odd, size), NULL);
        is_closed = true;
        for (unsigned i = 0; i < probed->len; i++)
            if (even[i] != NULL && (again[i] != even[i] || term_holds(odd[i], round))) {
                even[i] = NULL;
                is_closed = false;
            }
    }
    GHashTable *values = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < probed->len; i++)
        if (even[i] != NULL)
            g_hash_table_insert(values, (void *)g_array_index(probed, Recurrence, i).variable,
                                (void *)odd[i]);
    return values;
}

static bool ends_at(Terms *terms, const Term *goes_on, const Term *round, gint64 number)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(replaced, (void *)round, (void *)term_number(terms, number));
    return term_is_number(term_substitute(terms, goes_on, replaced), 0);
}

gint64 unroll_last_round(Terms *terms, const GArray *probed, const GArray *solved,
                         const Term *round, const Term *goes_on)
{
    g_autofree const Term **values = starts_of(probed);
    for (unsigned i = 0; i < solved->len; i++)
        values[i] = g_array_index(solved, Recurrence, i).value;
    g_autoptr(GHashTable) replaced = substitution(probed, values);
    goes_on = term_substitute(terms, goes_on, replaced);
    gint64 going = -1, last = 0;
    while (!ends_at(terms, goes_on, round, last)) {
        if (last >> MOST_ROUND_BITS != 0)
            return -1;
        going = last;
        last = 2 * last + 1;
    }
    while (last - going > 1) {
        const gint64 middle = (going + last) / 2;
        *(ends_at(terms, goes_on, round, middle) ? &last : &going) = middle;
    }
    return last;
}
