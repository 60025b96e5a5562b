/* Each question is answered from the tree alone, and "no" is always the safe answer. */
#include "engine/repair/cache/shape.h"

#include "engine/analysis/flow.h"
#include "engine/model/each.h"

bool shape_names(const Node *node, const Variable *variable)
{
    return node != NULL && node->kind == NODE_NAME && node->variable == variable;
}

bool shape_writes(const Node *node, const Variable *variable)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (access->kind != ACCESS_READ && node_contains(node, access->node))
            return true;
    return false;
}

static bool is_only_change(const Node *loop, const Node *change, const Variable *variable)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (access->kind != ACCESS_READ && access->operation != change &&
            node_contains(loop, access->node) && !node_contains(loop->init, access->node))
            return false;
    return true;
}

/* The part of a loop's head, among those that commas join, that sets the variable; or NULL. */
static const Node *setter(const Node *head, const Variable *variable)
{
    if (head == NULL || head->kind == NODE_VARIABLE)
        return head != NULL && head->variable == variable ? head : NULL;
    if (head->kind == NODE_ASSIGN || head->kind == NODE_INCREMENT)
        return shape_names(node_child(head, 0), variable) ? head : NULL;
    const Node *found = NULL;
    FOR_EACH (const Node, part, head->children)
        if ((head->kind == NODE_DECLARATION || head->op == OP_COMMA) && setter(part, variable))
            found = setter(part, variable);
    return found;
}

/* The value that a loop's head starts the variable from, or NULL. */
static const Node *start_of(const Node *loop, const Variable *variable)
{
    const Node *start = setter(loop->init, variable);
    if (start == NULL || start->op != OP_NONE)
        return NULL;
    return node_child(start, start->kind == NODE_ASSIGN);
}

static bool read_counter(const Node *loop, const Variable *variable, Counter *counter)
{
    const Node *start = start_of(loop, variable), *step = setter(loop->step, variable);
    const Node *test = loop->condition;
    if (step == NULL || test == NULL || test->kind != NODE_BINARY ||
        !shape_names(node_child(test, 0), variable) || !is_only_change(loop, step, variable) ||
        (step->kind == NODE_ASSIGN &&
         !(node_child(step, 1)->is_constant && node_child(step, 1)->constant == 1)))
        return false;
    const Node *limit = node_child(test, 1);
    if (step->op == OP_ADD && start->is_constant &&
        (test->op == OP_LESS || test->op == OP_LESS_EQUAL || test->op == OP_NOT_EQUAL)) {
        *counter = (Counter){loop, limit, start->constant, test->op == OP_LESS_EQUAL};
        return true;
    }
    if (step->op != OP_SUBTRACT || !limit->is_constant ||
        (test->op != OP_GREATER && test->op != OP_GREATER_EQUAL))
        return false;
    const bool starts_below = start->op == OP_SUBTRACT && start->kind == NODE_BINARY &&
                              node_child(start, 1)->is_constant &&
                              node_child(start, 1)->constant == 1;
    *counter = (Counter){loop, starts_below ? node_child(start, 0) : start,
                         limit->constant + (test->op == OP_GREATER), !starts_below};
    return true;
}

bool shape_counter(const Node *expression, Counter *counter)
{
    const Node *name = node_resolve(expression);
    const Variable *variable = name->kind == NODE_NAME ? name->variable : NULL;
    if (variable == NULL || variable->storage != STORAGE_LOCAL || variable->escapes)
        return false;
    const Node *loop = name->parent;
    while (loop != NULL && (loop->kind != NODE_FOR || start_of(loop, variable) == NULL))
        loop = loop->parent;
    return loop != NULL && node_contains(loop->body, name) &&
           read_counter(loop, variable, counter) &&
           (counter->bound->is_constant || shape_is_fixed(counter->bound));
}

bool shape_is_range_variable(const Variable *variable)
{
    return variable->declaration != NULL && variable->declaration->parent->kind == NODE_FOR;
}

const Node *shape_sibling(const Node *statement, int offset)
{
    const Node *block = statement->parent;
    if (block == NULL || block->kind != NODE_BLOCK)
        return NULL;
    return node_child(block, node_position(statement) + offset);
}

bool shape_is_jump(const Node *node)
{
    return node->kind >= NODE_RETURN && node->kind <= NODE_GOTO;
}

static bool is_optional(const Node *child)
{
    const Node *parent = child->parent;
    if (parent->kind == NODE_BINARY)
        return node_short_circuits(parent) && child == node_child(parent, 1);
    if (parent->kind == NODE_CALL || parent->kind == NODE_DO)
        return false;
    return child == parent->body || child == parent->otherwise || child == parent->step ||
           parent->kind == NODE_ASSERT;
}

bool shape_always_runs(const Node *node, const Node *outer)
{
    FOR_EACH_NODE (jump, outer)
        if (shape_is_jump(jump) && node_end_id(jump) <= node->id &&
            node_contains(flow_jump_scope(jump), node))
            return false;
    for (; node != outer; node = node->parent)
        if (is_optional(node))
            return false;
    return true;
}

const Node *shape_statement_in(const Node *node, const Node *frame)
{
    while (node_frame(node) != frame)
        node = node_frame(node)->parent;
    return node_statement(node);
}

bool shape_is_store(const Access *access)
{
    const Node *operation = access->operation;
    return access->kind == ACCESS_WRITE && operation->kind == NODE_ASSIGN &&
           operation->op == OP_NONE && node_is_statement(operation);
}

bool shape_is_asserted(const Variable *variable)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (node_assertion(access->node) != NULL)
            return true;
    return false;
}

bool shape_is_fixed(const Node *expression)
{
    g_autoptr(GPtrArray) accesses = node_accesses(expression);
    FOR_EACH (const Access, access, accesses)
        if (!variable_is_fixed(access->variable))
            return false;
    return !node_has_effects(expression);
}

bool shape_has_own_text(const Node *node)
{
    if (node->exact || node->span.file == NULL)
        return node->exact;
    if (node->kind == NODE_NAME) {
        g_autofree char *text = node_text(node);
        return g_str_equal(text, node->variable->name);
    }
    FOR_EACH (const Node, sibling, node->parent->children)
        if (sibling != node && span_contains(node->span, sibling->span) &&
            !span_equal(node->span, sibling->span))
            return false;
    return !span_equal(node->span, node->parent->span);
}

bool shape_is_number(const Type *type)
{
    return (type_is_integer(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_HALF) &&
           type->size <= sizeof(guint64);
}

bool shape_keeps_order(const Type *key, const Type *bound)
{
    if (key->kind == TYPE_SIGNED && bound->kind == TYPE_UNSIGNED)
        return bound->size < MAX(key->size, sizeof(int));
    return shape_is_number(key);
}
