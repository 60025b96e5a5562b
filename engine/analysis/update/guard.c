/* The conditions that govern a store are split into single tests. A test of the old value is either
 * the comparison of a minimum or maximum, or it makes the whole update FAMILY_OTHER, which no merge
 * may be used for. */
#include "engine/analysis/flow.h"
#include "engine/analysis/update/parts.h"
#include "engine/model/each.h"

static bool is_binary(const Node *node, Operator op)
{
    return node->kind == NODE_BINARY && node->op == op;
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
            if (update_exit_of(earlier) != NULL)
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
    if (!ordering_of(tie_break ? node_child(test, 0) : test, update->test_holds, &ordering) ||
        !ordering_suits(&ordering, trace))
        return FAMILY_OTHER;
    const bool minimum = trace_is_old(trace, ordering.greater);
    const Node *challenger = minimum ? ordering.lesser : ordering.greater;
    if ((!minimum && !trace_is_old(trace, ordering.lesser)) || trace_depends(trace, challenger) ||
        !trace_same_value(challenger, offer))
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
        const UpdateTerm term = {offer, false};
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
        update->guards_more |= node_has_effects(statement) || flow_final_jump(statement) != NULL ||
                               statement->kind == NODE_ASSERT;
    }
}

/* Whether the jump skips nothing but the rest of the block that holds the guard. */
static bool skips_only_block(const Node *guard, const Node *jump)
{
    if (jump->kind == NODE_BREAK || jump->kind == NODE_GOTO || jump->children->len > 0 ||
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
        guard->otherwise != NULL || !skips_only_block(guard, update_exit_of(guard));
    for (unsigned i = node_position(guard) + 1; i < guard->parent->children->len; i++)
        note_governed(update, node_child(guard->parent, i));
}

static bool is_indirect(const Node *lvalue)
{
    if (lvalue->kind == NODE_MEMBER && !lvalue->arrow)
        return is_indirect(node_child(lvalue, 0));
    return lvalue->kind != NODE_NAME;
}

/* Looks at what is evaluated only once the test has passed. */
static void note_shielded(Update *update)
{
    const Node *test = update->test, *store = update->write->operation;
    for (const Node *node = test; node != update->guard->condition; node = node->parent)
        if (node->parent->kind == NODE_BINARY && node_position(node) == 0)
            update->guards_more |= node_has_effects(node_child(node->parent, 1));
    FOR_EACH (const Access, access, store->kernel->accesses)
        if (access->node->id >= node_end_id(test) && access->node->id < store->id &&
            access->kind == ACCESS_READ && is_indirect(access->node))
            update->guards_loads = true;
}

bool update_read_guards(ValueTrace *trace, bool overwrites)
{
    Guards guards = {trace, NULL, 0};
    note_guards(&guards, trace->update->write->operation);
    if (guards.count == 0)
        return false;
    classify_guarded(trace, guards.count, overwrites);
    note_region(trace->update);
    note_shielded(trace->update);
    return true;
}
