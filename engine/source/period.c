#include "engine/source/period.h"

#include "engine/model/each.h"
#include "engine/source/linear.h"
#include "engine/source/uniform.h"

static void add_conjuncts(GPtrArray *tests, const Node *condition)
{
    const Node *test = node_resolve(condition);
    if (test->kind != NODE_BINARY || test->op != OP_LOGICAL_AND) {
        g_ptr_array_add(tests, (void *)test);
        return;
    }
    FOR_EACH (const Node, operand, test->children)
        add_conjuncts(tests, operand);
}

/* The tests that were true if the node runs. */
static GPtrArray *tests_above(const Node *node)
{
    GPtrArray *tests = g_ptr_array_new();
    for (const Node *parent; (parent = node->parent) != NULL; node = parent) {
        if (parent->kind == NODE_IF && node == parent->body)
            add_conjuncts(tests, parent->condition);
        if (parent->op == OP_LOGICAL_AND && node == node_child(parent, 1))
            add_conjuncts(tests, node_child(parent, 0));
    }
    return tests;
}

/* m, for `(rank + offset) % m` or `(rank + offset) & (m - 1)`; else 1. */
static gint64 modulus_of(const Node *expression)
{
    const Node *rest = node_resolve(expression), *by = node_child(rest, 1);
    if (rest->kind != NODE_BINARY || !by->is_constant || by->constant <= 0 ||
        by->constant > WIDTH_BLOCK || !linear_is_shifted_rank(node_child(rest, 0)))
        return 1;
    if (rest->op == OP_AND && (by->constant & (by->constant + 1)) == 0)
        return by->constant + 1;
    return rest->op == OP_REMAINDER ? by->constant : 1;
}

static gint64 period_of(const Node *test)
{
    for (unsigned side = 0; test->kind == NODE_BINARY && test->op == OP_EQUAL && side < 2; side++)
        if (uniform_value(node_child(test, side), SCOPE_BLOCK))
            return modulus_of(node_child(test, !side));
    return 1;
}

gint64 period_between(const Node *a, const Node *b)
{
    g_autoptr(GPtrArray) mine = tests_above(a);
    g_autoptr(GPtrArray) theirs = tests_above(b);
    FOR_EACH (const Node, test, mine)
        if (g_ptr_array_find(theirs, test, NULL) && period_of(test) > 1)
            return period_of(test);
    return 1;
}
