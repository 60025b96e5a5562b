/* Each question is answered from the tree alone, and "no" is always the safe answer. */
#include "engine/repair/cache/shape.h"

#include "engine/model/each.h"
#include "engine/source/flow.h"

static bool names(const Node *node, const Variable *variable)
{
    return node != NULL && node->kind == NODE_NAME && node->variable == variable;
}

static bool steps_by_one(const Node *step, const Variable *variable)
{
    if (step == NULL || step->op != OP_ADD || !names(node_child(step, 0), variable))
        return false;
    FOR_EACH (const Access, access, variable->accesses)
        if (access->kind != ACCESS_READ && access->operation != step)
            return false;
    return step->kind == NODE_INCREMENT ||
           (step->kind == NODE_ASSIGN && node_child(step, 1)->is_constant &&
            node_child(step, 1)->constant == 1);
}

bool shape_counter(const Node *expression, Counter *counter)
{
    const Variable *variable = node_resolve(expression)->variable;
    if (variable == NULL || variable->declaration == NULL || variable->initialiser == NULL ||
        !variable->initialiser->is_constant || variable->escapes)
        return false;
    const Node *loop = variable->declaration->parent->parent, *test = loop->condition;
    if (loop->kind != NODE_FOR || test == NULL || !names(node_child(test, 0), variable) ||
        (test->op != OP_LESS && test->op != OP_LESS_EQUAL) || !steps_by_one(loop->step, variable))
        return false;
    *counter = (Counter){loop, node_child(test, 1), variable->initialiser->constant,
                         test->op == OP_LESS_EQUAL};
    return counter->bound->is_constant || shape_is_fixed(counter->bound);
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
        return (parent->op == OP_LOGICAL_AND || parent->op == OP_LOGICAL_OR) &&
               child == node_child(parent, 1);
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

const Node *shape_assert(const Node *node)
{
    while (node != NULL && node->kind != NODE_ASSERT)
        node = node->parent;
    return node;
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
    return type_is_integer(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_HALF;
}

bool shape_keeps_order(const Type *key, const Type *bound)
{
    if (key->kind == TYPE_SIGNED && bound->kind == TYPE_UNSIGNED)
        return bound->size < MAX(key->size, sizeof(int));
    return shape_is_number(key);
}
