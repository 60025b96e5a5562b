/* Builds one kernel's tree. */
#include "engine/model/each.h"
#include "engine/source/build.h"

static Node *node_new(Builder *builder, NodeKind kind, Span span, const Type *type)
{
    Sketch *sketch = g_new0(Sketch, 1);
    sketch->node = (Node){.kind = kind,
                          .kernel = builder->kernel,
                          .children = g_ptr_array_new(),
                          .span = span,
                          .extent = span,
                          .type = type};
    builder->node_count++;
    return &sketch->node;
}

Node *build_node(Builder *builder, NodeKind kind, CXCursor cursor)
{
    bool in_argument = false;
    const Span span = unit_span(builder->unit, cursor, &in_argument);
    const CXType type = clang_getCursorType(cursor);
    Node *node = node_new(builder, kind, span, unit_type(builder->unit, type));
    sketch_of(node)->in_argument = in_argument;
    sketch_of(node)->is_implicit = span.start == span.end;
    if (type.kind == CXType_Dependent)
        builder->frame->unsound = "clang could not make sense of a part of this function";
    return node;
}

Node *build_implicit(Builder *builder, NodeKind kind, const Node *at, const Type *type)
{
    Node *node = node_new(builder, kind, at->span, type);
    sketch_of(node)->is_implicit = true;
    return node;
}

Node *build_adopt(Node *parent, Node *child)
{
    child->parent = parent;
    g_ptr_array_add(parent->children, child);
    return child;
}

static void number_nodes(Kernel *kernel, Node *node)
{
    node->id = kernel->nodes->len;
    g_ptr_array_add(kernel->nodes, node);
    if (node->kind >= NODE_RETURN && node->kind <= NODE_GOTO)
        g_ptr_array_add(kernel->jumps, node);
    FOR_EACH (Node, child, node->children)
        number_nodes(kernel, child);
    node->end_id = kernel->nodes->len;
}

static void frame_free(Frame *frame)
{
    g_hash_table_unref(frame->locals);
    g_free(frame);
}

Kernel *kernel_build(Linker *linker, Definition definition)
{
    const Unit *unit = definition.unit;
    Kernel *kernel = g_new0(Kernel, 1);
    *kernel = (Kernel){.name = cursor_name(definition.cursor),
                       .symbol = unit_intern(clang_Cursor_getMangling(definition.cursor)),
                       .program = unit->program,
                       .sources = unit->program->sources,
                       .span = unit_span(unit, definition.cursor, NULL),
                       .nodes = g_ptr_array_new_with_free_func(g_free),
                       .variables = g_ptr_array_new_with_free_func(g_free),
                       .jumps = g_ptr_array_new(),
                       .parameters = g_ptr_array_new(),
                       .accesses = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    g_autoptr(GHashTable) statics = cursor_table_new();
    g_autoptr(GHashTable) lambdas = cursor_table_new();
    Builder builder = {linker, unit, kernel, NULL, frames, statics, lambdas, 0};
    Node *body = build_function(&builder, definition.cursor, NULL, kernel->parameters);
    kernel->body = body;
    for (unsigned i = 0; i < kernel->parameters->len; i++)
        ((Variable *)kernel->parameters->pdata[i])->parameter = (int)i;
    number_nodes(kernel, body);
    kernel_settle_extents(kernel);
    kernel_find_accesses(kernel);
    kernel_date_locals(kernel);
    kernel_find_macros(kernel, unit);
    return kernel;
}
