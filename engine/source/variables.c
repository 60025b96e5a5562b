/* Variables. A local is made anew for each copy of its function; whatever lives in memory is made
 * once for the kernel. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/model/scan.h"
#include "engine/source/build.h"

Variable *kernel_add_variable(Kernel *kernel, const char *name, Storage storage, const Type *type)
{
    Variable *variable = g_new0(Variable, 1);
    *variable = (Variable){.id = kernel->variables->len,
                           .name = g_intern_string(name),
                           .storage = storage,
                           .type = type,
                           .parameter = -1,
                           .accesses = g_ptr_array_new()};
    g_ptr_array_add(kernel->variables, variable);
    return variable;
}

static bool is_shared(CXCursor declaration)
{
    g_autoptr(GArray) parts = cursor_children(declaration);
    FOR_EACH_VALUE (const CXCursor, part, parts)
        if (part->kind == CXCursor_CUDASharedAttr ||
            (part->kind == CXCursor_AnnotateAttr && g_str_equal(cursor_name(*part), SHARED_OBJECT)))
            return true;
    return false;
}

static Storage storage_of(CXCursor declaration, const Type *type)
{
    if (declaration.kind != CXCursor_VarDecl)
        return STORAGE_LOCAL;
    if (is_shared(declaration))
        return STORAGE_SHARED;
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) != 1)
        return STORAGE_LOCAL;
    if (cursor_has_child(declaration, CXCursor_CUDAConstantAttr) || type->is_const)
        return STORAGE_CONSTANT;
    return STORAGE_DEVICE;
}

static bool is_qualifier(const char *word)
{
    static const char *const qualifiers[] = {
        "__shared__", "__device__", "__managed__", "__constant__",  "__restrict__",
        "extern",     "static",     "const",       "constexpr",     "volatile",
        "register",   "__align__",  "alignas",     "__attribute__", NULL,
    };
    return g_strv_contains(qualifiers, word);
}

/* The type that the declaration starts with, as written: its words up to the first declarator. */
static char *leading_type(const char *text, const char *name)
{
    GString *type = g_string_new(NULL);
    gsize before_last_word = 0;
    int angles = 0;
    for (text = scan_blanks(text); text < name; text = scan_blanks(text)) {
        if (angles == 0 && strchr("*&,=[(", *text) != NULL) {
            if (strchr(",=[", *text) != NULL) /* the last word was an earlier variable's name */
                g_string_truncate(type, before_last_word);
            break;
        }
        g_autofree char *item = g_strndup(text, scan_item(text) - text);
        if (angles == 0 && is_qualifier(item)) {
            text = g_str_has_prefix(item, "__a") || *item == 'a' ? scan_macro_call(text)
                                                                 : scan_item(text);
            continue;
        }
        angles += (*text == '<') - (*text == '>');
        before_last_word = type->len;
        g_string_append_printf(type, "%s%s", g_ascii_isspace(text[-1]) ? " " : "", item);
        text += strlen(item);
    }
    return g_strstrip(g_string_free(type, FALSE));
}

static const char *declared_type(const Builder *builder, const Variable *variable)
{
    const Span declaration = variable->declaration_span;
    if (variable->span.start <= declaration.start || declaration.start == 0)
        return NULL;
    const char *text = unit_text(builder->unit, declaration);
    const char *name = unit_text(builder->unit, variable->span);
    const bool shows_indirection =
        memchr(text, '*', name - text) != NULL || *scan_blanks(scan_item(name)) == '[';
    g_autofree char *type = leading_type(text, name);
    if (*type == '\0' || g_str_equal(type, "auto") ||
        shows_indirection != (variable->type->element != NULL))
        return NULL;
    return g_intern_string(type);
}

/* The parser's spelling would be wrong for a template's other instantiations, and for another value
 * of a macro that names the type of a __shared__ number. */
static const char *written_type(const Builder *builder, const Variable *variable, bool is_inside)
{
    const Type *element = type_innermost(variable->type);
    if (is_inside && builder->frame->is_generic)
        return declared_type(builder, variable);
    const char *word = is_inside && variable->storage == STORAGE_SHARED &&
                               (element->kind == TYPE_FLOAT || type_is_integer(element))
                           ? declared_type(builder, variable)
                           : NULL;
    const bool is_macro =
        word != NULL && *scan_token(word) == '\0' && strstr(element->spelling, word) == NULL &&
        scan_is_word(unit_text(builder->unit, variable->declaration_span), "__shared__");
    return is_macro ? word : element->spelling;
}

static Variable *variable_new(Builder *builder, const Unit *unit, CXCursor declaration)
{
    const Type *type = unit_type(unit, clang_getCursorType(declaration));
    if (declaration.kind == CXCursor_ParmDecl && type->kind == TYPE_ARRAY && !type->is_reference)
        type = unit_type_decayed(unit, type);
    Variable *variable = kernel_add_variable(builder->kernel, cursor_name(declaration),
                                             storage_of(declaration, type), type);
    variable->span = unit_position(unit, clang_getCursorLocation(declaration));
    variable->span.end += variable->span.file != NULL ? strlen(variable->name) : 0;
    variable->declaration_span = unit_span(unit, declaration, NULL);
    variable->spelled = unit_macro_position(unit, declaration);
    variable->is_extern = clang_Cursor_getStorageClass(declaration) == CX_SC_Extern;
    g_assert(builder->frame != NULL);
    const bool is_inside = span_contains(unit_span(builder->unit, builder->frame->function, NULL),
                                         variable->declaration_span);
    variable->written_type = written_type(builder, variable, is_inside);
    return variable;
}

Variable *build_variable(Builder *builder, CXCursor cursor)
{
    const Definition definition = linker_find(builder->linker, builder->unit, cursor);
    const CXCursor declaration =
        clang_getCanonicalCursor(definition.unit != builder->unit ? definition.cursor : cursor);
    Variable *variable = g_hash_table_lookup(builder->statics, &declaration);
    for (const Frame *frame = builder->frame; variable == NULL && frame != NULL;
         frame = frame->enclosing)
        variable = g_hash_table_lookup(frame->locals, &declaration);
    if (variable != NULL)
        return variable;
    /* Unlike a child of a declaration statement, the definition spans the specifiers too. */
    variable = variable_new(builder, definition.unit,
                            cursor_is_null(definition.cursor) ? cursor : definition.cursor);
    g_hash_table_insert(variable->storage == STORAGE_LOCAL ? builder->frame->locals
                                                           : builder->statics,
                        cursor_key(declaration), variable);
    return variable;
}

/* A reference to a temporary is as good as a plain local. */
void build_bind(Builder *builder, Variable *variable, const Node *initialiser)
{
    variable->initialiser = initialiser;
    if (variable->type->is_reference && !node_is_lvalue(initialiser))
        variable->type = unit_type_referring(builder->unit, variable->type, false);
}
