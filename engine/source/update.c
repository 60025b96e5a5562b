/* A store is read in two halves. Its value is folded, for each family in turn, into the old value
 * and terms that do not depend on it. Then the conditions that govern it are split into single
 * tests; a test of the old value is either the comparison of a minimum or maximum, or it makes the
 * whole update FAMILY_OTHER, which no merge may be used for. */
#include "engine/source/update.h"

#include "engine/model/each.h"
#include "engine/source/update_trace.h"

static const struct {
    const char *name;
    Operator op, alternative;
    const char *atomic;
} FAMILIES[] = {
    [FAMILY_SUM] = {"sum", OP_ADD, OP_SUBTRACT, "atomicAdd"},
    [FAMILY_PRODUCT] = {"product", OP_MULTIPLY, OP_NONE, NULL},
    [FAMILY_OR] = {"bitwise or", OP_OR, OP_LOGICAL_OR, "atomicOr"},
    [FAMILY_AND] = {"bitwise and", OP_AND, OP_LOGICAL_AND, "atomicAnd"},
    [FAMILY_XOR] = {"exclusive or", OP_XOR, OP_NONE, "atomicXor"},
    [FAMILY_MIN] = {"minimum", OP_NONE, OP_NONE, "atomicMin"},
    [FAMILY_MAX] = {"maximum", OP_NONE, OP_NONE, "atomicMax"},
    [FAMILY_OTHER] = {"update", OP_NONE, OP_NONE, NULL},
};

const char *family_name(Family family)
{
    return FAMILIES[family].name;
}

bool update_is_discarded(const Node *expression)
{
    const Node *parent = expression->parent;
    if (node_is_statement(expression) || expression == parent->step || expression == parent->init)
        return true;
    return parent->kind == NODE_BINARY && parent->op == OP_COMMA &&
           (expression == node_child(parent, 0) || update_is_discarded(parent));
}

/* Comparisons */

/* `lesser < greater`, or `<=`. */
typedef struct {
    const Node *lesser, *greater;
    bool or_equal;
} Ordering;

/* The ordering that is known when the test has the value `holds`. */
static bool ordering_of(const Node *test, bool holds, Ordering *ordering)
{
    if (test->kind != NODE_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return false;
    const bool ascending = (test->op == OP_LESS || test->op == OP_LESS_EQUAL) == holds;
    const bool or_equal = (test->op == OP_LESS_EQUAL || test->op == OP_GREATER_EQUAL) == holds;
    *ordering = (Ordering){node_child(test, !ascending), node_child(test, ascending), or_equal};
    return true;
}

static bool is_binary(const Node *node, Operator op)
{
    return node->kind == NODE_BINARY && node->op == op;
}

/* Whether `a` and `b` are the ordering's two sides, in that order. */
static bool ordering_has(const Ordering *ordering, const Node *a, const Node *b)
{
    return trace_same_value(ordering->lesser, a) && trace_same_value(ordering->greater, b);
}

/* The `i < at` of `d < x || (d == x && i < at)`; else NULL. */
static const Node *tie_break_of(const Node *test)
{
    Ordering ordering;
    if (!is_binary(test, OP_LOGICAL_OR) || !ordering_of(node_child(test, 0), true, &ordering) ||
        ordering.or_equal || !is_binary(node_child(test, 1), OP_LOGICAL_AND))
        return NULL;
    const Node *tie = node_child(node_child(test, 1), 0);
    if (!is_binary(tie, OP_EQUAL))
        return NULL;
    const Node *a = node_child(tie, 0), *b = node_child(tie, 1);
    return ordering_has(&ordering, a, b) || ordering_has(&ordering, b, a)
               ? node_child(node_child(test, 1), 1)
               : NULL;
}

/* The stored value */

typedef struct {
    ValueTrace *trace;
    Family family;
    bool scattered; /* some term is added in a branch or a loop */
} Fold;

static bool fold_value(Fold *fold, const Node *value);

static bool has_operator(const Fold *fold, Operator op)
{
    const bool logical = op == OP_LOGICAL_OR || op == OP_LOGICAL_AND;
    if (op == OP_NONE || (logical && fold->trace->update->write->node->type->kind != TYPE_BOOL))
        return false;
    return op == FAMILIES[fold->family].op || op == FAMILIES[fold->family].alternative;
}

/* The two values that the node combines by the fold's family. */
static bool operands_of(const Fold *fold, const Node *node, const Node *operands[2])
{
    const bool minimum = fold->family == FAMILY_MIN,
               extreme = minimum || fold->family == FAMILY_MAX;
    Ordering ordering;
    if (node->kind == NODE_CONDITIONAL) {
        operands[0] = node->body;
        operands[1] = node->otherwise;
        return extreme && ordering_of(node->condition, true, &ordering) &&
               ordering_has(&ordering, operands[!minimum], operands[minimum]);
    }
    operands[0] = node_child(node, 0);
    operands[1] = node_child(node, 1);
    if (node->kind == NODE_CALL)
        return extreme && node->call == (minimum ? CALL_MIN : CALL_MAX) && node->children->len == 2;
    return node->kind == NODE_BINARY && has_operator(fold, node->op);
}

/* An integer that is rounded after each step gives a sum or product that depends on the order. */
static bool rounds(const Fold *fold, const Node *term)
{
    const TypeKind kind = fold->trace->update->write->node->type->kind;
    return fold->family <= FAMILY_PRODUCT && term->type->kind == TYPE_FLOAT &&
           (kind == TYPE_SIGNED || kind == TYPE_UNSIGNED);
}

static bool fold_term(Fold *fold, const Node *node, Operator op)
{
    const Term term = {node, op == OP_SUBTRACT};
    g_array_prepend_val(fold->trace->update->terms, term);
    return node == NULL || (!trace_depends(fold->trace, node) && !rounds(fold, node));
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
    if (fold->family != FAMILY_SUM || value->kind != NODE_CALL || value->call != CALL_PURE ||
        value->children->len != 3 || !g_strv_contains(NAMES, value->name) || rounds(fold, value))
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
    if (trace_is_local(value))
        return fold_local(fold, value->variable, value);
    if (!operands_of(fold, value, operands))
        return trace_origin(value) != NULL ? fold_value(fold, trace_origin(value))
                                           : fold_multiply_add(fold, value);
    const bool old_first = trace_depends(fold->trace, operands[0]);
    const Operator op = value->kind == NODE_BINARY ? value->op : OP_NONE;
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
    FOR_EACH_VALUE (Term, term, update->terms) {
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
    update->operand = update->terms->len == 1 ? g_array_index(update->terms, Term, 0).node : NULL;
}

static void classify_value(ValueTrace *trace)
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

/* Guards */

typedef struct {
    ValueTrace *trace;
    const Node *branch; /* the NODE_IF being read */
    unsigned count;     /* of tests of the old value */
} Guards;

/* The index beside a minimum is read by the tie-break, and still has no rule of its own. */
static bool only_breaks_ties(const ValueTrace *trace, const Node *test)
{
    const Node *tie_break = tie_break_of(test);
    if (tie_break == NULL || !node_touches(tie_break, trace->update->write->variable))
        return false;
    FOR_EACH_NODE (node, node_child(test, 0))
        if (g_hash_table_contains(trace->old, node) || trace_is_old(trace, node))
            return false;
    return true;
}

/* Notes each part of the condition that must have a known value and tests the old one. */
static void note_tests(Guards *guards, const Node *condition, bool holds)
{
    Update *update = guards->trace->update;
    if (condition->kind == NODE_UNARY && condition->op == OP_NOT) {
        note_tests(guards, node_child(condition, 0), !holds);
    } else if (is_binary(condition, holds ? OP_LOGICAL_AND : OP_LOGICAL_OR)) {
        note_tests(guards, node_child(condition, 0), holds);
        note_tests(guards, node_child(condition, 1), holds);
    } else if (!only_breaks_ties(guards->trace, condition) &&
               trace_depends(guards->trace, condition)) {
        guards->count++;
        update->guard = guards->branch;
        update->test = condition;
        update->test_holds = holds;
    }
}

/* The jump that always ends the statement, or NULL. */
static const Node *final_jump(const Node *statement)
{
    if (statement->kind == NODE_BLOCK && statement->children->len > 0)
        return final_jump(node_child(statement, statement->children->len - 1));
    const NodeKind kind = statement->kind;
    return kind == NODE_RETURN || kind == NODE_BREAK || kind == NODE_CONTINUE ? statement : NULL;
}

static void note_branch(Guards *guards, const Node *branch, bool holds)
{
    guards->branch = branch;
    note_tests(guards, branch->condition, holds);
}

/* Goes outwards from the store, through the branches around it and the early exits before it. */
static void note_guards(Guards *guards, const Node *store)
{
    for (const Node *node = store; node->parent != NULL; node = node->parent) {
        const Node *parent = node->parent;
        if (parent->kind == NODE_IF && (node == parent->body || node == parent->otherwise))
            note_branch(guards, parent, node == parent->body);
        for (unsigned i = parent->kind == NODE_BLOCK ? node_position(node) : 0; i-- > 0;) {
            const Node *earlier = node_child(parent, i);
            if (earlier->kind == NODE_IF && final_jump(earlier->body) != NULL)
                note_branch(guards, earlier, false);
        }
        if (parent->kind == NODE_WHILE && node == parent->body && !update_is_discarded(store))
            note_branch(guards, parent, true);
        if (node_is_loop(parent))
            break;
    }
}

/* The family of the one test, if it lets through just the values that beat the old one. */
static Family classify_test(ValueTrace *trace, const Node *offer)
{
    Update *update = trace->update;
    const Node *test = update->test;
    while (trace_origin(test) != NULL)
        test = trace_origin(test);
    const Node *tie_break = update->test_holds ? tie_break_of(test) : NULL;
    Ordering ordering;
    if (!ordering_of(tie_break ? node_child(test, 0) : test, update->test_holds, &ordering))
        return FAMILY_OTHER;
    const bool minimum = trace_is_old(trace, ordering.greater);
    const Node *rival = minimum ? ordering.lesser : ordering.greater;
    if ((!minimum && !trace_is_old(trace, ordering.lesser)) || trace_depends(trace, rival) ||
        !trace_same_value(rival, offer))
        return FAMILY_OTHER;
    update->takes_ties = ordering.or_equal;
    update->tie_break = tie_break;
    return minimum ? FAMILY_MIN : FAMILY_MAX;
}

static void classify_guarded(ValueTrace *trace, unsigned tests, bool overwrites)
{
    Update *update = trace->update;
    const Node *offer = overwrites ? node_child(update->write->operation, 1) : update->operand;
    const Family family = tests == 1 && offer != NULL ? classify_test(trace, offer) : FAMILY_OTHER;
    if (family == FAMILY_OTHER || (!overwrites && family != update->family)) {
        update->family = FAMILY_OTHER;
        update->takes_ties = false;
    } else if (overwrites) {
        const Term term = {offer, false};
        g_array_append_val(update->terms, term);
        update->family = family;
        update->operand = offer;
    }
}

/* What else the guard governs */

static const Access *store_to_memory(const Node *statement)
{
    FOR_EACH (const Access, access, statement->kernel->accesses)
        if (access->operation == statement && access->kind != ACCESS_READ &&
            variable_is_memory(access->variable))
            return access;
    return NULL;
}

static bool reads_rule(const Update *update, const Node *statement)
{
    FOR_EACH (const Access, read, update->write->variable->accesses)
        if (read->kind == ACCESS_READ && node_contains(statement, read->node) &&
            update_same_element(read, update->write))
            return true;
    return false;
}

static bool only_stores(const Node *statement)
{
    if (statement->kind != NODE_ASSIGN || statement->op != OP_NONE)
        return false;
    FOR_EACH (const Node, part, node_child(statement, 0)->children)
        if (node_has_effects(part))
            return false;
    return !node_has_effects(node_child(statement, 1));
}

static void note_governed(Update *update, const Node *statement)
{
    const Node *store = update->write->operation;
    const Access *companion = store_to_memory(statement);
    if (statement == store || statement->kind == NODE_EMPTY)
        return;
    if (companion != NULL) {
        g_ptr_array_add(update->companions, (void *)companion);
        update->guards_more |= !only_stores(statement) || statement->parent != store->parent ||
                               reads_rule(update, statement);
    } else if (statement->kind == NODE_BLOCK || statement->kind == NODE_IF ||
               node_contains(statement, store)) {
        update->guards_more |= node_is_loop(statement);
        FOR_EACH (const Node, child, statement->children)
            note_governed(update, child);
    } else {
        update->guards_more |= node_has_effects(statement) || final_jump(statement) != NULL ||
                               statement->kind == NODE_GOTO || statement->kind == NODE_ASSERT;
    }
}

/* Whether the jump skips nothing but the rest of the block that holds the guard. */
static bool skips_only_block(const Node *guard, const Node *jump)
{
    if (jump->kind == NODE_BREAK || jump->children->len > 0 ||
        (guard->body != jump && guard->body->children->len > 1))
        return false;
    for (const Node *node = guard->parent; node != node_frame(guard); node = node->parent) {
        const Node *parent = node->parent;
        if (node_is_loop(parent))
            return jump->kind == NODE_CONTINUE;
        if (parent->kind == NODE_BLOCK && node_position(node) + 1 < parent->children->len)
            return false;
    }
    return true;
}

static void note_region(Update *update)
{
    const Node *guard = update->guard, *store = update->write->operation;
    if (node_contains(guard, store)) {
        const Node *taken = node_child_towards(guard, store);
        update->guards_more = guard->otherwise != NULL || guard->kind == NODE_WHILE;
        note_governed(update, taken);
        return;
    }
    update->guards_more =
        guard->otherwise != NULL || !skips_only_block(guard, final_jump(guard->body));
    for (unsigned i = node_position(guard) + 1; i < guard->parent->children->len; i++)
        note_governed(update, node_child(guard->parent, i));
}

/* The whole */

static Update *update_new(const Access *write)
{
    Update *update = g_new0(Update, 1);
    update->family = FAMILY_OTHER;
    update->write = write;
    update->reads = g_ptr_array_new();
    update->steps = g_ptr_array_new();
    update->terms = g_array_new(FALSE, FALSE, sizeof(Term));
    update->companions = g_ptr_array_new();
    return update;
}

void update_free(Update *update)
{
    g_ptr_array_unref(update->reads);
    g_ptr_array_unref(update->steps);
    g_array_unref(update->terms);
    g_ptr_array_unref(update->companions);
    g_free(update);
}

static bool is_store(const Access *access)
{
    const Node *operation = access->operation;
    if (access->kind == ACCESS_ATOMIC)
        return g_str_has_prefix(operation->name, "atomic") && node_argument_count(operation) >= 2;
    return access->kind == ACCESS_WRITE && !access->in_library &&
           (operation->kind == NODE_ASSIGN || operation->kind == NODE_INCREMENT);
}

static int compare_nodes(const void *a, const void *b)
{
    return (int)(*(const Node *const *)a)->id - (int)(*(const Node *const *)b)->id;
}

static int compare_accesses(const void *a, const void *b)
{
    return compare_nodes(&(*(const Access *const *)a)->node, &(*(const Access *const *)b)->node);
}

Update *update_of(const Access *write)
{
    if (!is_store(write))
        return NULL;
    const Node *store = write->operation;
    g_autoptr(Update) update = update_new(write);
    g_auto(ValueTrace) trace;
    trace_init(&trace, update);
    const bool plain = store->kind == NODE_ASSIGN && store->op == OP_NONE;
    const bool depends = trace_depends(&trace, plain ? node_child(store, 1) : store);
    const bool overwrites = plain ? !depends : g_strcmp0(store->name, "atomicExch") == 0;
    if (!overwrites)
        classify_value(&trace);
    Guards guards = {&trace, NULL, 0};
    note_guards(&guards, store);
    if (guards.count > 0) {
        classify_guarded(&trace, guards.count, overwrites);
        note_region(update);
    } else if (overwrites) {
        return NULL;
    }
    update->value_used = !update_is_discarded(store) || trace_leaks(&trace);
    g_ptr_array_sort(update->reads, compare_accesses);
    g_ptr_array_sort(update->steps, compare_nodes);
    return g_steal_pointer(&update);
}
