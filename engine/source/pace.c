#include "engine/source/pace.h"

#include "engine/model/each.h"
#include "engine/source/subscripts.h"
#include "engine/source/uniform.h"

enum {
    MOST_HOPS = 6 /* from one local to the next; they may be set from each other */
};

static const Linear unknown = {.lost = true};

static Linear of_sum(const Linear *sum, const Node *loop, unsigned hops);

static Linear loosened(const Node *expression)
{
    const Linear sum = linear_of(expression, WIDTH_BLOCK);
    return pace_loosened(&sum);
}

static Linear loosened_atom(const Node *atom)
{
    if (atom->kind == NODE_INCREMENT)
        return linear_atom(node_child(atom, 0));
    if (atom->kind == NODE_CALL && atom->call == CALL_USER && node_only_result(atom) != NULL)
        return loosened(node_only_result(atom));
    if (atom->kind != NODE_BINARY || atom->op != OP_OR)
        return linear_atom(atom);
    const Linear low = loosened(node_child(atom, 1));
    return linear_add(loosened(node_child(atom, 0)), &low, 1);
}

Linear pace_loosened(const Linear *sum)
{
    Linear result = {.constant = sum->constant, .lost = sum->lost};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        const bool is_value = term->kind == ATOM_VALUE;
        const Linear part = is_value ? loosened_atom(term->node) : linear_term(term);
        result = linear_add(result, &part, is_value ? term->factor : 1);
    }
    return result;
}

bool pace_moves(const Linear *pace)
{
    return !pace->lost && !linear_is_zero(pace);
}

bool pace_is_short(const Linear *pace)
{
    return linear_is_constant(pace) && ABS(pace->constant) < SHORTEST_ROW;
}

static Linear of_expression(const Node *expression, const Node *loop, unsigned hops)
{
    const Linear sum = loosened(expression);
    return hops < MOST_HOPS ? of_sum(&sum, loop, hops + 1) : unknown;
}

static bool runs_once_a_round(const Node *node, const Node *loop)
{
    for (const Node *outer = node; outer != NULL; outer = outer->parent)
        if (node_repeats(outer, node))
            return outer == loop;
    return false;
}

/* The one store that sets or steps the local in each round, or NULL. */
static const Node *store_of_round(const Variable *local, const Node *loop)
{
    const Node *found = NULL;
    FOR_EACH (const Access, store, local->accesses) {
        if (store->kind == ACCESS_READ || !runs_once_a_round(store->operation, loop))
            continue;
        if (found != NULL)
            return NULL;
        found = store->operation;
    }
    return found;
}

static Linear of_local(const Node *name, const Node *loop, unsigned hops)
{
    const Node *start = name->variable->initialiser, *store = store_of_round(name->variable, loop);
    if (start != NULL && node_contains(loop->body, start))
        return of_expression(start, loop, hops);
    if (store == NULL || (store->kind != NODE_INCREMENT && store->kind != NODE_ASSIGN))
        return unknown;
    Linear step = store->kind == NODE_INCREMENT ? (Linear){.constant = 1}
                                                : linear_of(node_child(store, 1), WIDTH_BLOCK);
    const Linear itself = linear_atom(name);
    if (store->op == OP_NONE && linear_factor(&step, itself.terms) == 0)
        return of_expression(node_child(store, 1), loop, hops);
    if (store->op == OP_NONE)
        step = linear_add(step, &itself, -1);
    else if (store->op != OP_ADD && store->op != OP_SUBTRACT)
        return unknown;
    for (const Term *term = step.terms; term < step.terms + step.count; term++)
        if (term->kind == ATOM_VALUE && linear_follows_counter(term->node, loop))
            return unknown;
    return linear_add((Linear){0}, &step, store->op == OP_SUBTRACT ? -1 : 1);
}

static Linear of_binary(const Node *node, const Node *loop, unsigned hops)
{
    const unsigned moving = linear_follows_counter(node_child(node, 1), loop);
    if (linear_follows_counter(node_child(node, !moving), loop))
        return unknown;
    const Linear pace = of_expression(node_child(node, moving), loop, hops);
    if (node->op == OP_MULTIPLY && linear_is_constant(&pace)) {
        const Linear by = linear_of(node_child(node, !moving), WIDTH_BLOCK);
        return linear_add((Linear){0}, &by, pace.constant);
    }
    const bool takes_apart = node->op == OP_DIVIDE || node->op == OP_REMAINDER ||
                             node->op == OP_SHIFT_RIGHT || node->op == OP_AND;
    return takes_apart && moving == 0 && pace_moves(&pace) && !pace_is_short(&pace) &&
                   !uniform_value(node, SCOPE_BLOCK)
               ? linear_atom(node)
               : unknown;
}

static Linear of_atom(const Node *atom, const Node *loop, unsigned hops)
{
    if (node_ranges(loop, atom))
        return (Linear){.constant = 1};
    if (atom->kind == NODE_NAME)
        return of_local(atom, loop, hops);
    return atom->kind == NODE_BINARY ? of_binary(atom, loop, hops) : unknown;
}

static Linear of_sum(const Linear *sum, const Node *loop, unsigned hops)
{
    Linear pace = {.lost = sum->lost};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (term->kind != ATOM_VALUE || !linear_follows_counter(term->node, loop))
            continue;
        const Linear part = of_atom(term->node, loop, hops);
        pace = linear_add(pace, &part, term->factor);
    }
    return pace;
}

Linear pace_of(const Linear *sum, const Node *loop)
{
    return of_sum(sum, loop, 0);
}
