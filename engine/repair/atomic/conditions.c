/* A condition is split as far as each part has a known value, so that a test which was made before
 * the read can be left where it is. */
#include "engine/repair/atomic/conditions.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/update/update.h"

static void add_conditions(GArray *conditions, const Node *test, bool holds, const Node *read)
{
    const Condition condition = {test, holds};
    if (test->kind == NODE_UNARY && test->op == OP_NOT) {
        add_conditions(conditions, node_child(test, 0), !holds, read);
    } else if (test->kind == NODE_BINARY && test->op == (holds ? OP_LOGICAL_AND : OP_LOGICAL_OR)) {
        add_conditions(conditions, node_child(test, 0), holds, read);
        add_conditions(conditions, node_child(test, 1), holds, read);
    } else if (node_end_id(test) > read->id) {
        g_array_append_val(conditions, condition);
    }
}

static bool jumps_out(const Node *statement)
{
    FOR_EACH_NODE (node, statement) {
        const Node *scope = flow_jump_scope(node);
        if (scope != NULL && !node_contains(statement, scope))
            return true;
    }
    return false;
}

/* Goes down from `node` to the store. */
static bool gather_conditions(GArray *conditions, const Node *node, const Node *read,
                              const Node *store)
{
    g_assert(node != NULL);
    if (node == node_statement(store))
        return trace_always_runs(store);
    const Node *next = node_child_towards(node, store);
    if (node->kind == NODE_IF || (node->kind == NODE_WHILE && node_contains(node->condition, read)))
        add_conditions(conditions, node->condition, next == node->body, read);
    else if (node->kind != NODE_BLOCK)
        return false;
    for (unsigned i = 0; node->kind == NODE_BLOCK && node_child(node, i) != next; i++) {
        const Node *earlier = node_child(node, i);
        if (node_end_id(earlier) <= read->id || !jumps_out(earlier))
            continue;
        if (earlier->otherwise != NULL || update_exit_of(earlier) == NULL)
            return false;
        add_conditions(conditions, earlier->condition, false, read);
    }
    return gather_conditions(conditions, next, read, store);
}

GArray *conditions_between(const Node *read, const Node *store)
{
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(Condition));
    if (node_contains(store, read))
        return g_steal_pointer(&conditions);
    const Node *holder = node_statement(read);
    if (!node_contains(holder, store))
        holder = holder->parent;
    if (!node_contains(holder, store) || !gather_conditions(conditions, holder, read, store))
        return NULL;
    return g_steal_pointer(&conditions);
}
