#include "engine/analysis/dominance.h"

#include "engine/analysis/flow.h"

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

bool dominance_always_runs(const Node *node, const Node *outer)
{
    FOR_EACH_NODE (jump, outer)
        if (node_is_jump(jump) && node_end_id(jump) <= node->id &&
            node_contains(flow_jump_scope(jump), node))
            return false;
    for (; node != outer; node = node->parent)
        if (is_optional(node))
            return false;
    return true;
}

bool dominance_run_together(const Node *a, const Node *b)
{
    if (a->parent != b->parent || a->parent->kind != NODE_BLOCK)
        return false;
    for (unsigned id = MIN(a->id, b->id); id < MAX(a->id, b->id); id++) {
        const Node *node = a->kernel->nodes->pdata[id];
        if (node->kind == NODE_LABEL ||
            (node_is_jump(node) && node_contains(flow_jump_scope(node), a)))
            return false;
    }
    return true;
}
