#include "engine/source/parameters.h"

#include "engine/model/each.h"
#include "engine/model/scan.h"

enum {
    DEEPEST_PART = 5 /* a struct may point to its own kind */
};

typedef struct {
    GPtrArray *fields;
    unsigned depth;
} Fields;

static void parameter_free(Parameter *parameter)
{
    g_ptr_array_unref(parameter->parts);
    g_free(parameter);
}

static GPtrArray *parameters_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)parameter_free);
}

static ParameterKind kind_of_record(CXType record)
{
    const CXCursor declaration = clang_getTypeDeclaration(record);
    const char *name = cursor_name(declaration);
    if (g_str_equal(name, "__half") || g_str_equal(name, "__nv_bfloat16"))
        return PARAMETER_REAL;
    const bool is_plain = declaration.kind == CXCursor_StructDecl &&
                          !cursor_has_child(declaration, CXCursor_Constructor) &&
                          !cursor_has_child(declaration, CXCursor_CXXBaseSpecifier);
    return is_plain ? PARAMETER_STRUCT : PARAMETER_OTHER;
}

static ParameterKind kind_of(CXType canonical)
{
    switch (canonical.kind) {
    case CXType_Bool:
        return PARAMETER_BOOL;
    case CXType_Char_U ... CXType_Int128:
        return PARAMETER_INTEGER;
    case CXType_Enum:
        return PARAMETER_ENUM;
    case CXType_Float ... CXType_LongDouble:
        return PARAMETER_REAL;
    case CXType_Pointer:
        return clang_getPointeeType(canonical).kind == CXType_FunctionProto ? PARAMETER_OTHER
                                                                            : PARAMETER_POINTER;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_DependentSizedArray:
        return PARAMETER_ARRAY;
    case CXType_Record:
        return kind_of_record(canonical);
    default:
        return PARAMETER_OTHER;
    }
}

static Parameter *parameter_new(const char *name, CXType type, unsigned depth);

static enum CXVisitorResult add_field(CXCursor field, void *data)
{
    const Fields *fields = data;
    g_ptr_array_add(fields->fields,
                    parameter_new(cursor_name(field), clang_getCursorType(field), fields->depth));
    return CXVisit_Continue;
}

static Parameter *parameter_new(const char *name, CXType type, unsigned depth)
{
    const CXType canonical = clang_getCanonicalType(type);
    Parameter *parameter = g_new(Parameter, 1);
    *parameter = (Parameter){
        .kind = depth < DEEPEST_PART ? kind_of(canonical) : PARAMETER_OTHER,
        .name = name,
        .type = unit_intern(clang_getTypeSpelling(clang_getUnqualifiedType(type))),
        .length = MAX(clang_getArraySize(canonical), 0),
        .parts = parameters_new(),
    };
    if (parameter->kind == PARAMETER_STRUCT)
        clang_Type_visitFields(canonical, add_field, &(Fields){parameter->parts, depth + 1});
    if (parameter->kind == PARAMETER_POINTER || parameter->kind == PARAMETER_ARRAY) {
        CXType (*const element_of)(CXType) =
            parameter->kind == PARAMETER_POINTER ? clang_getPointeeType : clang_getArrayElementType;
        const CXType element =
            element_of(element_of(type).kind != CXType_Invalid ? type : canonical);
        g_ptr_array_add(parameter->parts, parameter_new(name, element, depth + 1));
    }
    return parameter;
}

static bool has_default(const Unit *unit, CXCursor declaration)
{
    const Span span = unit_span(unit, declaration, NULL);
    const char *text = unit_text(unit, span);
    const char *stop = scan_until(text, "=");
    return *stop == '=' && stop < text + (span.end - span.start);
}

/* clang takes an unknown type, such as one from an absent header, for int. */
static void respell(const Unit *unit, CXCursor declaration, Parameter *parameter)
{
    const char *start = unit_text(unit, unit_span(unit, declaration, NULL));
    while (scan_is_word(start, "const") || scan_is_word(start, "volatile"))
        start = scan_blanks(scan_token(start));
    const char *end = scan_token(start);
    while (g_str_has_prefix(end, "::"))
        end = scan_token(end + 2);
    while (parameter->kind == PARAMETER_POINTER)
        parameter = parameter->parts->pdata[0];
    g_autofree char *written = g_strndup(start, end - start);
    parameter->type = g_intern_string(written);
}

static const char *scope_of(CXCursor declaration)
{
    g_autoptr(GString) scope = g_string_new(NULL);
    for (CXCursor outer = clang_getCursorSemanticParent(declaration); !cursor_is_null(outer);
         outer = clang_getCursorSemanticParent(outer))
        if (outer.kind == CXCursor_Namespace && !clang_Cursor_isAnonymous(outer))
            g_string_prepend(g_string_prepend(scope, "::"), cursor_name(outer));
    return g_intern_string(scope->str);
}

Signature *signature_read(const Unit *unit, CXCursor kernel)
{
    Signature *signature = g_new(Signature, 1);
    *signature = (Signature){cursor_name(kernel), scope_of(kernel), unit_span(unit, kernel, NULL),
                             parameters_new(), parameters_new()};
    g_autoptr(GArray) children = cursor_children(kernel);
    FOR_EACH_VALUE (const CXCursor, child, children) {
        const bool is_type = child->kind == CXCursor_TemplateTypeParameter ||
                             child->kind == CXCursor_TemplateTemplateParameter;
        const bool of_template = is_type || child->kind == CXCursor_NonTypeTemplateParameter;
        if (!of_template && child->kind != CXCursor_ParmDecl)
            continue;
        Parameter *parameter = parameter_new(cursor_name(*child), clang_getCursorType(*child), 0);
        parameter->has_default = has_default(unit, *child);
        if (clang_isInvalidDeclaration(*child) && !is_type)
            respell(unit, *child, parameter);
        if (is_type)
            parameter->kind = PARAMETER_TYPE;
        else if (parameter->kind == PARAMETER_ARRAY)
            parameter->kind = PARAMETER_POINTER;
        g_ptr_array_add(of_template ? signature->template_parameters : signature->parameters,
                        parameter);
    }
    return signature;
}
