#include "engine/repair/cache/plan/syntax.h"

#include "engine/model/each.h"

const Node *syntax_statement_in(const Node *node, const Node *frame)
{
    while (node_frame(node) != frame)
        node = node_frame(node)->parent;
    return node_statement(node);
}

bool syntax_is_store(const Access *access)
{
    const Node *operation = access->operation;
    return access->kind == ACCESS_WRITE && operation->kind == NODE_ASSIGN &&
           operation->op == OP_NONE && node_is_statement(operation);
}

bool syntax_is_asserted(const Variable *variable)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (node_assertion(access->node) != NULL)
            return true;
    return false;
}

bool syntax_has_own_text(const Node *node)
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

bool syntax_is_number(const Type *type)
{
    return (type_is_integer(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_HALF) &&
           type->size <= sizeof(guint64);
}

bool syntax_keeps_order(const Type *key, const Type *bound)
{
    if (key->kind == TYPE_SIGNED && bound->kind == TYPE_UNSIGNED)
        return bound->size < MAX(key->size, sizeof(int));
    return syntax_is_number(key);
}
