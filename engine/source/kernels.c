/* Finds a unit's kernels and builds each one's tree. libclang shows an instantiation only through
 * a reference to it, so the search follows references, from the functions that are no templates. */
#include "engine/model/each.h"
#include "engine/source/build.h"

static Node *node_new(Builder *builder, NodeKind kind, Span span, const Type *type)
{
    Draft *draft = g_new0(Draft, 1);
    draft->node = (Node){.kind = kind,
                         .kernel = builder->kernel,
                         .children = g_ptr_array_new(),
                         .span = span,
                         .extent = span,
                         .type = type};
    builder->node_count++;
    return &draft->node;
}

Node *build_node(Builder *builder, NodeKind kind, CXCursor cursor)
{
    bool in_argument = false;
    const Span span = unit_span(builder->unit, cursor, &in_argument);
    const CXType type = clang_getCursorType(cursor);
    Node *node = node_new(builder, kind, span, unit_type(builder->unit, type));
    draft_of(node)->in_argument = in_argument;
    draft_of(node)->is_implicit = span.start == span.end;
    if (type.kind == CXType_Dependent)
        builder->frame->unsound = "clang could not make sense of a part of this function";
    return node;
}

Node *build_implicit(Builder *builder, NodeKind kind, const Node *at, const Type *type)
{
    Node *node = node_new(builder, kind, at->span, type);
    draft_of(node)->is_implicit = true;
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
    FOR_EACH (Node, child, node->children)
        number_nodes(kernel, child);
}

static void frame_free(Frame *frame)
{
    g_hash_table_unref(frame->locals);
    g_free(frame);
}

static Kernel *kernel_build(const Unit *unit, CXCursor definition)
{
    Kernel *kernel = g_new0(Kernel, 1);
    *kernel = (Kernel){.name = cursor_name(definition),
                       .program = unit->program,
                       .span = unit_span(unit, definition, NULL),
                       .nodes = g_ptr_array_new_with_free_func(g_free),
                       .variables = g_ptr_array_new_with_free_func(g_free),
                       .parameters = g_ptr_array_new(),
                       .accesses = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    g_autoptr(GHashTable) statics = cursor_table_new();
    g_autoptr(GHashTable) lambdas = cursor_table_new();
    Builder builder = {unit, kernel, NULL, frames, statics, lambdas, 0};
    Node *body = build_function(&builder, definition, NULL, kernel->parameters);
    kernel->body = body;
    for (unsigned i = 0; i < kernel->parameters->len; i++)
        ((Variable *)kernel->parameters->pdata[i])->parameter = (int)i;
    number_nodes(kernel, body);
    kernel_settle_extents(kernel);
    kernel_find_accesses(kernel);
    return kernel;
}

typedef struct {
    const Unit *unit;
    GHashTable *seen;  /* definitions */
    GArray *functions; /* CXCursor: the same, in the order they were met */
} Search;

static bool is_function(enum CXCursorKind kind)
{
    return kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod ||
           kind == CXCursor_Constructor;
}

static void meet(Search *search, CXCursor function)
{
    const CXCursor definition = clang_getCursorDefinition(function);
    if (is_function(definition.kind) && unit_owns(search->unit, definition) &&
        g_hash_table_add(search->seen, cursor_key(definition)))
        g_array_append_val(search->functions, definition);
}

static enum CXChildVisitResult visit_code(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                          void *search)
{
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_CallExpr) {
        const CXCursor referenced = clang_getCursorReferenced(cursor);
        if (is_function(referenced.kind))
            meet(search, referenced);
    }
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult visit_scope(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                           void *data)
{
    Search *search = data;
    if (!unit_owns(search->unit, cursor))
        return CXChildVisit_Continue;
    switch (cursor.kind) {
    case CXCursor_Namespace:
    case CXCursor_LinkageSpec:
    case CXCursor_StructDecl:
    case CXCursor_ClassDecl:
        return CXChildVisit_Recurse;
    case CXCursor_VarDecl:
        clang_visitChildren(cursor, visit_code, search);
        break;
    case CXCursor_FunctionDecl:
    case CXCursor_CXXMethod:
        meet(search, cursor);
        break;
    default:
        break;
    }
    return CXChildVisit_Continue;
}

void unit_add_kernels(const Unit *unit)
{
    g_autoptr(GHashTable) seen = cursor_table_new();
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    Search search = {unit, seen, functions};
    clang_visitChildren(clang_getTranslationUnitCursor(unit->clang), visit_scope, &search);
    for (unsigned i = 0; i < functions->len; i++) {
        const CXCursor function = g_array_index(functions, CXCursor, i);
        clang_visitChildren(function, visit_code, &search);
        if (cursor_has_child(function, CXCursor_CUDAGlobalAttr))
            g_ptr_array_add(unit->program->kernels, kernel_build(unit, function));
        else if (g_str_equal(cursor_name(function), "main"))
            unit->program->has_main = true;
    }
}
