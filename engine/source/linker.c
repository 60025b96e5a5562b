/* libclang shows an instantiation only through a reference to it, so the search for kernels follows
 * references, from the functions that are no templates. Units are joined by libclang's USRs, which
 * name a function or variable alike in all of them. */
#include "engine/source/linker.h"

#include "engine/model/each.h"
#include "engine/source/parameters.h"

/* Functions of the user's, each once. */
typedef struct {
    GHashTable *seen; /* cursors */
    GArray *in_order; /* Definition */
} Functions;

struct Linker {
    GHashTable *exported; /* interned USR -> Definition */
    Functions reached, hidden;
    GArray *kernels; /* Definition */
};

/* A walk through one unit's code that adds the functions it names to `found`. */
typedef struct {
    Linker *linker;
    const Unit *unit;
    Functions *found;
} Search;

static Functions functions_new(void)
{
    return (Functions){cursor_table_new(), g_array_new(FALSE, FALSE, sizeof(Definition))};
}

static void functions_clear(Functions *functions)
{
    g_hash_table_unref(functions->seen);
    g_array_unref(functions->in_order);
}

static bool is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor;
}

static bool is_kernel(CXCursor function)
{
    return cursor_has_child(function, CXCursor_CUDAGlobalAttr);
}

static bool is_exported(const Unit *unit, CXCursor declaration)
{
    return clang_getCursorLinkage(declaration) == CXLinkage_External &&
           unit_owns(unit, declaration);
}

Definition linker_find(const Linker *linker, const Unit *unit, CXCursor declaration)
{
    const Definition own = {unit, clang_getCursorDefinition(declaration)};
    if (!cursor_is_null(own.cursor) || !is_exported(unit, declaration))
        return own;
    const Definition *other =
        g_hash_table_lookup(linker->exported, unit_intern(clang_getCursorUSR(declaration)));
    return other != NULL ? *other : own;
}

static void meet(const Search *search, CXCursor declaration)
{
    if (!is_function(declaration))
        return;
    const Definition definition = linker_find(search->linker, search->unit, declaration);
    if (is_function(definition.cursor) && unit_owns(definition.unit, definition.cursor) &&
        g_hash_table_add(search->found->seen, cursor_key(definition.cursor)))
        g_array_append_val(search->found->in_order, definition);
}

void linker_hide_callers(Linker *linker, const Unit *unit, CXCursor declaration)
{
    meet(&(Search){linker, unit, &linker->hidden}, declaration);
}

static enum CXChildVisitResult visit_code(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                          void *search)
{
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_CallExpr)
        meet(search, clang_getCursorReferenced(cursor));
    return CXChildVisit_Recurse;
}

static void export(const Search *search, CXCursor declaration)
{
    if (clang_isCursorDefinition(declaration) && is_exported(search->unit, declaration))
        g_hash_table_insert(
            search->linker->exported, (void *)unit_intern(clang_getCursorUSR(declaration)),
            g_memdup2(&(Definition){search->unit, declaration}, sizeof(Definition)));
}

/* An instantiation has the text of its template, and a header may be in several units. */
static void add_signature(const Unit *unit, CXCursor kernel)
{
    const Span span = unit_span(unit, kernel, NULL);
    FOR_EACH (const Signature, known, unit->program->signatures)
        if (known->name == cursor_name(kernel) && known->span.file == span.file &&
            known->span.end == span.end)
            return;
    g_ptr_array_add(unit->program->signatures, signature_read(unit, kernel));
}

static bool is_scope(CXCursor cursor)
{
    return cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
           cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl;
}

static enum CXChildVisitResult visit_scope(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                           void *data)
{
    Search *search = data;
    Search hidden = {search->linker, search->unit, &search->linker->hidden};
    if (!unit_owns(search->unit, cursor))
        return CXChildVisit_Continue;
    if ((is_function(cursor) || cursor.kind == CXCursor_FunctionTemplate) && is_kernel(cursor) &&
        clang_isCursorDefinition(cursor))
        add_signature(search->unit, cursor);
    if (cursor.kind == CXCursor_VarDecl) { /* perhaps a table of functions, or of kernels */
        export(search, cursor);
        clang_visitChildren(cursor, visit_code, search);
        clang_visitChildren(cursor, visit_code, &hidden);
    } else if (is_function(cursor)) {
        export(search, cursor);
        meet(search, cursor);
        if (cursor.kind == CXCursor_Destructor || clang_CXXMethod_isVirtual(cursor))
            meet(&hidden, cursor);
    }
    return is_scope(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* Adds all that the functions refer to. A launch starts afresh, so it hides no kernel's callers. */
static void follow_references(Linker *linker, Functions *functions)
{
    for (unsigned i = 0; i < functions->in_order->len; i++) {
        const Definition function = g_array_index(functions->in_order, Definition, i);
        if (functions == &linker->reached || !is_kernel(function.cursor))
            clang_visitChildren(function.cursor, visit_code,
                                &(Search){linker, function.unit, functions});
    }
}

static void mark_hidden_callers(const Program *program, const GArray *functions)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    FOR_EACH_VALUE (const Definition, function, functions)
        if (!is_kernel(function->cursor)) {
            const Span span = unit_span(function->unit, function->cursor, NULL);
            g_array_append_val(spans, span);
        }
    FOR_EACH (const Kernel, kernel, program->kernels)
        FOR_EACH (const Node, call, kernel->nodes)
            if (call->kind == NODE_CALL && call->body != NULL)
                FOR_EACH_VALUE (const Span, span, spans)
                    ((Node *)call->body)->has_hidden_callers |=
                        span_contains(*span, call->body->span);
}

Linker *linker_new(Program *program, const GArray *units)
{
    Linker *linker = g_new(Linker, 1);
    *linker = (Linker){g_hash_table_new_full(NULL, NULL, NULL, g_free), functions_new(),
                       functions_new(), g_array_new(FALSE, FALSE, sizeof(Definition))};
    FOR_EACH_VALUE (const Unit, unit, units)
        clang_visitChildren(clang_getTranslationUnitCursor(unit->clang), visit_scope,
                            &(Search){linker, unit, &linker->reached});
    follow_references(linker, &linker->reached);
    FOR_EACH_VALUE (const Definition, function, linker->reached.in_order) {
        if (is_kernel(function->cursor)) {
            add_signature(function->unit, function->cursor);
            g_array_append_vals(linker->kernels, function, 1);
        } else if (g_str_equal(cursor_name(function->cursor), "main")) {
            program->has_main = true;
        }
    }
    return linker;
}

const GArray *linker_functions(const Linker *linker)
{
    return linker->reached.in_order;
}

const GArray *linker_kernels(const Linker *linker)
{
    return linker->kernels;
}

void linker_finish(Linker *linker, const Program *program)
{
    follow_references(linker, &linker->hidden);
    mark_hidden_callers(program, linker->hidden.in_order);
    functions_clear(&linker->reached);
    functions_clear(&linker->hidden);
    g_array_unref(linker->kernels);
    g_hash_table_unref(linker->exported);
    g_free(linker);
}
