/* A stored value is folded, for each family in turn, into the old value and terms that do not
 * depend on it. Every type that the old value takes on the way must keep what the family needs of
 * it, since a conversion that rounds or reorders makes the result depend on the threads' order. */
#include "engine/analysis/update/parts.h"
#include "engine/model/each.h"

static const struct {
    Operator op, alternative;
    const char *atomic;
} FAMILIES[FAMILY_OTHER] = {
    [FAMILY_SUM] = {OP_ADD, OP_SUBTRACT, "atomicAdd"},
    [FAMILY_PRODUCT] = {OP_MULTIPLY, OP_NONE, NULL},
    [FAMILY_OR] = {OP_OR, OP_LOGICAL_OR, "atomicOr"},
    [FAMILY_AND] = {OP_AND, OP_LOGICAL_AND, "atomicAnd"},
    [FAMILY_XOR] = {OP_XOR, OP_NONE, "atomicXor"},
    [FAMILY_MIN] = {OP_NONE, OP_NONE, "atomicMin"},
    [FAMILY_MAX] = {OP_NONE, OP_NONE, "atomicMax"},
};

/* Comparisons */

bool ordering_of(const Node *test, bool holds, Ordering *ordering)
{
    if (test->kind != NODE_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return false;
    const bool ascending = (test->op == OP_LESS || test->op == OP_LESS_EQUAL) == holds;
    const bool or_equal = (test->op == OP_LESS_EQUAL || test->op == OP_GREATER_EQUAL) == holds;
    *ordering = (Ordering){node_child(test, !ascending), node_child(test, ascending), or_equal};
    return true;
}

bool ordering_has(const Ordering *ordering, const Node *a, const Node *b)
{
    return trace_same_value(ordering->lesser, a) && trace_same_value(ordering->greater, b);
}

bool ordering_suits(const Ordering *ordering, const ValueTrace *trace)
{
    const Type *a = ordering->lesser->type, *b = ordering->greater->type;
    if (!type_is_integer(a) || !type_is_integer(b))
        return !trace->update->as_unsigned;
    const unsigned size = MAX(MAX(a->size, b->size), sizeof(int));
    const bool is_unsigned = (a->kind == TYPE_UNSIGNED && a->size == size) ||
                             (b->kind == TYPE_UNSIGNED && b->size == size);
    return trace_keeps_order(
        trace, &(Type){.kind = is_unsigned ? TYPE_UNSIGNED : TYPE_SIGNED, .size = size});
}

/* The stored value */

typedef struct {
    ValueTrace *trace;
    Family family;
    bool scattered; /* some term is added in a branch or a loop */
} Fold;

static bool fold_value(Fold *fold, const Node *value);

static const Type *element_type(const Fold *fold)
{
    return update_element_type(fold->trace->update->write);
}

static bool has_operator(const Fold *fold, Operator op)
{
    const bool logical = op == OP_LOGICAL_OR || op == OP_LOGICAL_AND;
    if (op == OP_NONE || (logical && element_type(fold)->kind != TYPE_BOOL))
        return false;
    return op == FAMILIES[fold->family].op || op == FAMILIES[fold->family].alternative;
}

static bool is_call_of(const Node *node, const char *const *names, unsigned arguments)
{
    return node->kind == NODE_CALL && node->call == CALL_PURE && node->children->len == arguments &&
           g_strv_contains(names, node->name);
}

/* The toolkit spells some sums as calls. On integers, __hadd() is an average. */
static Operator operator_of(const Node *node)
{
    static const char *const SUMS[] = {"__hadd", "__hadd_rn", "__hadd2", "__hadd2_rn", NULL};
    static const char *const DIFFERENCES[] = {"__hsub", "__hsub_rn", "__hsub2", "__hsub2_rn", NULL};
    if (node->kind == NODE_BINARY || type_is_integer(node->type))
        return node->kind == NODE_BINARY ? node->op : OP_NONE;
    return is_call_of(node, SUMS, 2)          ? OP_ADD
           : is_call_of(node, DIFFERENCES, 2) ? OP_SUBTRACT
                                              : OP_NONE;
}

/* A sum of halves is often worked out in float. */
static bool converts_half(const Fold *fold, const Node *node)
{
    static const char *const NAMES[] = {"__half2float",
                                        "__float2half",
                                        "__float2half_rn",
                                        "__bfloat162float",
                                        "__float2bfloat16",
                                        "__float2bfloat16_rn",
                                        NULL};
    return fold->family == FAMILY_SUM && element_type(fold)->kind == TYPE_HALF &&
           is_call_of(node, NAMES, 1);
}

/* The two values that the node combines by the fold's family. */
static bool operands_of(const Fold *fold, const Node *node, const Node *operands[2])
{
    const bool minimum = fold->family == FAMILY_MIN, extreme = family_is_extreme(fold->family);
    Ordering ordering;
    if (node->kind == NODE_CONDITIONAL) {
        operands[0] = node->body;
        operands[1] = node->otherwise;
        return extreme && ordering_of(node->condition, true, &ordering) &&
               ordering_has(&ordering, operands[!minimum], operands[minimum]) &&
               ordering_suits(&ordering, fold->trace);
    }
    operands[0] = node_child(node, 0);
    operands[1] = node_child(node, 1);
    if (node->kind == NODE_CALL && extreme)
        return node->call == (minimum ? CALL_MIN : CALL_MAX) && node->children->len == 2;
    return has_operator(fold, operator_of(node));
}

/* An integer that is rounded after each step depends on the order, and so does a bool that is cut
 * down to one bit. */
static bool suits_element(const Fold *fold, const Type *term)
{
    const TypeKind kind = element_type(fold)->kind;
    if (kind == TYPE_BOOL)
        return fold->family != FAMILY_SUM && (fold->family != FAMILY_XOR || term->kind == kind);
    return family_is_extreme(fold->family) || !type_is_integer(element_type(fold)) ||
           type_is_integer(term);
}

/* Whether the old value may be converted to the type, as it passes through the rule. */
static bool can_carry(const Fold *fold, const Type *type)
{
    const Type *element = element_type(fold);
    if (family_is_extreme(fold->family))
        return trace_keeps_order(fold->trace, type);
    if (type_is_integer(element))
        return type_is_integer(type) && type->size >= element->size &&
               (type->kind != TYPE_BOOL || element->kind == TYPE_BOOL);
    return !type_is_integer(type) && type->size >= element->size;
}

static bool fold_term(Fold *fold, const Node *node, Operator op)
{
    const UpdateTerm term = {node, op == OP_SUBTRACT};
    g_array_prepend_val(fold->trace->update->terms, term);
    if (node == NULL)
        return true;
    const bool is_lazy = op == OP_LOGICAL_OR || op == OP_LOGICAL_AND;
    return !trace_depends(fold->trace, node) && suits_element(fold, node->type) &&
           !(is_lazy && node_has_effects(node));
}

/* The term of `x += d` or `x++`. */
static bool fold_compound(Fold *fold, const Node *operation)
{
    return (operation->kind == NODE_ASSIGN || operation->kind == NODE_INCREMENT) &&
           has_operator(fold, operation->op) &&
           fold_term(fold, node_child(operation, 1), operation->op);
}

static bool governed_by_old(ValueTrace *trace, const Node *definition, const Node *use)
{
    bool governed = false;
    for (const Node *node = definition; !node_contains(node, use); node = node->parent)
        governed |= node->condition != NULL && trace_depends(trace, node->condition);
    return governed;
}

static bool fold_local(Fold *fold, const Variable *local, const Node *use)
{
    const Node *definition = trace_definition(local, use);
    if (definition == NULL)
        return false;
    if (!trace_dominates(definition, use)) {
        fold->scattered = true;
        const Node *value = trace_assigned(local, definition);
        if (governed_by_old(fold->trace, definition, use) ||
            (!trace_accumulates(local, definition) && !node_touches(value, local)))
            return false;
    }
    if (trace_accumulates(local, definition))
        return fold_compound(fold, definition) && fold_local(fold, local, definition);
    return fold_value(fold, trace_assigned(local, definition));
}

/* `fma(a, b, x)` adds a product that no one node stands for. */
static bool fold_multiply_add(Fold *fold, const Node *value)
{
    static const char *const NAMES[] = {"fma", "fmaf", "__fma_rn", "__fmaf_rn", NULL};
    if (fold->family != FAMILY_SUM || !is_call_of(value, NAMES, 3))
        return false;
    fold->scattered = true;
    return fold_term(fold, node_child(value, 0), OP_NONE) &&
           fold_term(fold, node_child(value, 1), OP_NONE) && fold_value(fold, node_child(value, 2));
}

/* Whether the value is the old one, combined by the family with terms that do not depend on it. */
static bool fold_value(Fold *fold, const Node *value)
{
    const Node *operands[2];
    if (trace_is_read(fold->trace, value))
        return true;
    if (!can_carry(fold, value->type))
        return false;
    if (trace_is_local(value))
        return fold_local(fold, value->variable, value);
    if (converts_half(fold, value) || (value->kind == NODE_CAST && fold->family == FAMILY_SUM &&
                                       element_type(fold)->kind == TYPE_HALF))
        return fold_value(fold, node_child(value, 0));
    if (!operands_of(fold, value, operands))
        return trace_origin(value) != NULL ? fold_value(fold, trace_origin(value))
                                           : fold_multiply_add(fold, value);
    const bool old_first = trace_depends(fold->trace, operands[0]);
    const Operator op = operator_of(value);
    return (old_first || op != OP_SUBTRACT) && fold_term(fold, operands[old_first], op) &&
           fold_value(fold, operands[!old_first]);
}

static bool fold_store(Fold *fold, const Node *store)
{
    if (store->kind == NODE_CALL) {
        const bool subtracts =
            fold->family == FAMILY_SUM && g_str_has_prefix(store->name, "atomicSub");
        const char *atomic = FAMILIES[fold->family].atomic;
        return (subtracts || (atomic != NULL && g_str_has_prefix(store->name, atomic))) &&
               fold_term(fold, node_argument(store, 1), subtracts ? OP_SUBTRACT : OP_NONE);
    }
    if (store->op != OP_NONE)
        return fold_compound(fold, store);
    return fold_value(fold, node_child(store, 1)) && fold->trace->update->terms->len > 0;
}

/* Restates the terms where the store stands, or drops them all. */
static void settle_terms(Update *update, bool scattered)
{
    const Node *store = update->write->operation;
    bool usable = !scattered;
    FOR_EACH_VALUE (UpdateTerm, term, update->terms) {
        if (term->node == NULL)
            continue;
        while (node_frame(term->node) != node_frame(store) && term->node->kind == NODE_NAME &&
               term->node->variable->initialiser != NULL && variable_is_fixed(term->node->variable))
            term->node = term->node->variable->initialiser;
        usable &= node_frame(term->node) == node_frame(store) &&
                  (node_contains(store, term->node) || update_keeps_value(term->node, store));
    }
    if (!usable)
        g_array_set_size(update->terms, 0);
    update->operand =
        update->terms->len == 1 ? g_array_index(update->terms, UpdateTerm, 0).node : NULL;
}

void update_read_value(ValueTrace *trace)
{
    Update *update = trace->update;
    for (update->family = FAMILY_SUM; update->family < FAMILY_OTHER; update->family++) {
        Fold fold = {trace, update->family, false};
        if (fold_store(&fold, update->write->operation)) {
            settle_terms(update, fold.scattered);
            return;
        }
        g_array_set_size(update->terms, 0);
    }
}
