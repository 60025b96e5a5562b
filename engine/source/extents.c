/* Settles what text each node stands for. libclang gives all the nodes of a macro's definition the
 * span of the whole call, so a node is exact only if its neighbours leave that text to it alone. */
#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/source/build.h"

static bool is_function_body(const Node *node)
{
    return node == node_frame(node);
}

/* Whether it has text of its own among its parent's. */
static bool is_written(const Node *node)
{
    return !sketch_of(node)->is_implicit && !is_function_body(node);
}

static bool starts_with_child(const Node *node)
{
    switch (node->kind) {
    case NODE_MEMBER:
    case NODE_INDEX:
    case NODE_BINARY:
    case NODE_ASSIGN:
    case NODE_CONDITIONAL:
    case NODE_CALL:
    case NODE_DECLARATION:
        return true;
    default:
        return node->postfix;
    }
}

static bool ends_with_statement(const Node *node)
{
    return node->kind == NODE_IF || node->kind == NODE_FOR || node->kind == NODE_WHILE ||
           node->kind == NODE_SWITCH || node->kind == NODE_LABEL;
}

static bool ends_with_child(const Node *node)
{
    switch (node->kind) {
    case NODE_VARIABLE:
    case NODE_DECLARATION:
    case NODE_RETURN:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_ASSIGN:
    case NODE_CONDITIONAL:
    case NODE_CAST:
        return true;
    case NODE_CALL:
        return g_str_has_prefix(node->name, "operator");
    case NODE_INCREMENT:
        return !node->postfix;
    default:
        return ends_with_statement(node);
    }
}

static bool overlap(Span a, Span b)
{
    return a.file == b.file && a.start < b.end && b.start < a.end;
}

static bool overlaps_sibling(const Node *parent, unsigned position)
{
    const Node *node = node_child(parent, position);
    const Node *sides[] = {node_child(parent, position - 1), node_child(parent, position + 1)};
    for (unsigned i = 0; i < G_N_ELEMENTS(sides); i++)
        if (sides[i] != NULL && is_written(sides[i]) && overlap(sides[i]->span, node->span))
            return true;
    return false;
}

static bool stands_alone(const Node *parent, unsigned position)
{
    const Span span = node_child(parent, position)->span;
    if (sketch_of(parent)->is_implicit)
        return true;
    if (span_equal(span, parent->span) || !span_contains(parent->span, span))
        return false;
    if (span.start == parent->span.start && !(parent->exact && starts_with_child(parent)))
        return false;
    if (span.end == parent->span.end && !(parent->exact && ends_with_child(parent)))
        return false;
    return parent->kind == NODE_DECLARATION || !overlaps_sibling(parent, position);
}

/* Whether the macro uses the argument that holds the node only once. */
static bool is_expanded_once(const Node *node)
{
    const Node *call = node;
    while (call->parent != NULL && !is_function_body(call) && !call->exact)
        call = call->parent;
    const Node *frame = node_frame(node);
    if (sketch_of(call)->in_argument && call != node)
        return !span_equal(node->span, node->parent->span);
    FOR_EACH_NODE (other, call)
        if (other != node && sketch_of(other)->in_argument && span_equal(other->span, node->span) &&
            node_frame(other) == frame)
            return false;
    return true;
}

static void add_semicolon(const Kernel *kernel, Node *statement)
{
    Span *extent = &statement->extent;
    if (ends_with_statement(statement)) {
        const Node *last = statement->otherwise != NULL ? statement->otherwise : statement->body;
        if (last->extent.file == extent->file)
            extent->end = MAX(extent->end, last->extent.end);
        return;
    }
    const SourceFile *file = sources_find(kernel->program->sources, extent->file);
    if (file == NULL || statement->kind == NODE_BLOCK || extent->end == 0 ||
        file->text[extent->end - 1] == ';')
        return;
    const char *next = scan_blanks(file->text + extent->end);
    if (*next == ';')
        extent->end = next + 1 - file->text;
}

static void settle(const Kernel *kernel, Node *node)
{
    for (unsigned i = 0; i < node->children->len; i++) {
        Node *child = node->children->pdata[i];
        if (child->span.file == NULL)
            child->span = child->extent = node->span;
        if (is_function_body(child))
            child->exact = !sketch_of(child)->is_implicit;
        else if (is_written(child))
            child->exact =
                sketch_of(child)->in_argument ? is_expanded_once(child) : stands_alone(node, i);
        settle(kernel, child);
    }
    if (node_is_statement(node))
        add_semicolon(kernel, node);
}

void kernel_settle_extents(Kernel *kernel)
{
    Node *body = (Node *)kernel->body;
    body->exact = !span_equal(body->span, kernel->span);
    settle(kernel, body);
}
