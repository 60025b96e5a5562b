/* libclang's types as plain ones. A program keeps one Type for each spelling. */
#include "engine/source/unit.h"

static TypeKind kind_of(CXType canonical, const char *name)
{
    switch (canonical.kind) {
    case CXType_Bool:
        return TYPE_BOOL;
    case CXType_Char_U ... CXType_UInt128:
        return TYPE_UNSIGNED;
    case CXType_Char_S ... CXType_Int128:
        return TYPE_SIGNED;
    case CXType_Enum: { /* one that need not be unsigned is promoted to int */
        const CXType integer = clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical));
        return clang_Type_getSizeOf(integer) == sizeof(int)
                   ? TYPE_SIGNED
                   : kind_of(clang_getCanonicalType(integer), name);
    }
    case CXType_Float ... CXType_LongDouble:
        return TYPE_FLOAT;
    case CXType_Pointer:
        return TYPE_POINTER;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return TYPE_ARRAY;
    case CXType_Record:
        return g_str_equal(name, "__half") || g_str_equal(name, "__nv_bfloat16") ? TYPE_HALF
                                                                                 : TYPE_RECORD;
    default:
        return TYPE_OTHER;
    }
}

static const char *unqualified_spelling(CXType type)
{
    return unit_intern(clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static CXType element_of(CXType type, TypeKind kind)
{
    CXType (*const get)(CXType) =
        kind == TYPE_POINTER ? clang_getPointeeType : clang_getArrayElementType;
    const CXType element = get(type);
    return element.kind != CXType_Invalid ? element : get(clang_getCanonicalType(type));
}

static const Type *intern(const Unit *unit, const Type *type)
{
    char *key = g_strdup_printf("%s|%s|%d%d%d%d|%p", type->name, type->spelling, type->is_reference,
                                type->is_const, type->is_volatile, type->is_restrict,
                                (const void *)type->element);
    Type *known = g_hash_table_lookup(unit->program->types, key);
    if (known != NULL) {
        g_free(key);
        return known;
    }
    known = g_memdup2(type, sizeof *type);
    g_hash_table_insert(unit->program->types, key, known);
    return known;
}

static enum CXChildVisitResult stop_at_code(CXCursor part, CXCursor parent G_GNUC_UNUSED,
                                            void *data G_GNUC_UNUSED)
{
    const bool is_code = part.kind == CXCursor_CallExpr || part.kind == CXCursor_MemberRefExpr;
    return is_code ? CXChildVisit_Break : CXChildVisit_Recurse;
}

static bool sets_itself_up(CXCursor field)
{
    const CXType type = clang_getCursorType(field);
    return (!clang_isPODType(type) && type.kind != CXType_LValueReference) ||
           clang_visitChildren(field, stop_at_code, NULL) != 0;
}

static enum CXChildVisitResult note_member(CXCursor member, CXCursor parent G_GNUC_UNUSED,
                                           void *data)
{
    Type *record = data;
    const bool is_anonymous = clang_Cursor_isAnonymousRecordDecl(member);
    record->has_destructor |=
        member.kind == CXCursor_Destructor && !clang_CXXMethod_isDefaulted(member);
    record->has_hidden_setup |= member.kind == CXCursor_CXXBaseSpecifier ||
                                (member.kind == CXCursor_FieldDecl && sets_itself_up(member));
    record->is_union |= is_anonymous && member.kind == CXCursor_UnionDecl;
    return is_anonymous ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* libclang shows an instantiation's members only in its template. */
static void describe_record(const Unit *unit, Type *record, CXCursor definition)
{
    const CXCursor pattern = clang_getSpecializedCursorTemplate(definition);
    record->definition = unit_span(unit, definition, NULL);
    record->is_union = definition.kind == CXCursor_UnionDecl;
    if (record->definition.file != NULL)
        clang_visitChildren(cursor_is_null(pattern) ? definition
                                                    : clang_getCursorDefinition(pattern),
                            note_member, record);
}

typedef struct {
    const Unit *unit;
    Layout *layout;
    unsigned bases;
    CXType base;
} Members;

static void note_layout(const Unit *unit, CXType canonical);

static Field field_of(const Unit *unit, const char *name, CXType canonical, gint64 offset)
{
    note_layout(unit, canonical);
    const bool is_reference =
        canonical.kind == CXType_LValueReference || canonical.kind == CXType_RValueReference;
    return (Field){name, unqualified_spelling(canonical), offset,
                   .size = is_reference ? sizeof(void *)
                                        : (size_t)MAX(clang_Type_getSizeOf(canonical), 0)};
}

static enum CXVisitorResult note_field(CXCursor member, void *data)
{
    const Members *members = data;
    const char *name = cursor_name(member);
    Field field = field_of(members->unit, strchr(name, '(') == NULL ? name : "",
                           clang_getCanonicalType(clang_getCursorType(member)),
                           clang_Cursor_getOffsetOfField(member));
    field.width = MAX(clang_getFieldDeclBitWidth(member), 0);
    if (field.offset >= 0 && field.size > 0 &&
        !(clang_Cursor_isBitField(member) && *field.name == '\0'))
        g_array_append_val(members->layout->fields, field);
    return CXVisit_Continue;
}

static enum CXChildVisitResult note_part(CXCursor part, CXCursor parent G_GNUC_UNUSED, void *data)
{
    Members *members = data;
    if (part.kind == CXCursor_EnumConstantDecl)
        g_array_append_val(
            members->layout->fields,
            ((Field){cursor_name(part), .offset = clang_getEnumConstantDeclValue(part)}));
    if (part.kind == CXCursor_CXXBaseSpecifier) {
        members->bases += 1 + clang_isVirtualBase(part);
        members->base = clang_getCanonicalType(clang_getCursorType(part));
    }
    return CXChildVisit_Continue;
}

/* libclang does not tell where a base lies. An only one comes first, unless there is room before
 * the fields for a pointer to virtual functions as well. */
static void note_layout(const Unit *unit, CXType canonical)
{
    while (canonical.kind == CXType_ConstantArray)
        canonical = clang_getArrayElementType(canonical);
    const char *name = canonical.kind == CXType_Record || canonical.kind == CXType_Enum
                           ? unqualified_spelling(canonical)
                           : NULL;
    if (name == NULL || g_hash_table_contains(unit->program->layouts, name) ||
        clang_Type_getSizeOf(canonical) <= 0)
        return;
    Layout *layout = g_new(Layout, 1);
    *layout = (Layout){name, clang_Type_getSizeOf(canonical), canonical.kind == CXType_Enum,
                       .fields = g_array_new(FALSE, FALSE, sizeof(Field))};
    g_hash_table_insert(unit->program->layouts, (char *)name, layout);
    Members members = {unit, .layout = layout};
    clang_Type_visitFields(canonical, note_field, &members);
    clang_visitChildren(clang_getTypeDeclaration(canonical), note_part, &members);
    const gint64 start =
        layout->fields->len > 0 ? g_array_index(layout->fields, Field, 0).offset / 8 : layout->size;
    layout->is_partial = !layout->is_enum && start > 1;
    if (layout->is_partial && members.bases == 1 &&
        start < clang_Type_getSizeOf(members.base) + (gint64)sizeof(void *)) {
        const Field base = field_of(unit, "", members.base, 0);
        g_array_prepend_val(layout->fields, base);
        layout->is_partial = false;
    }
}

static void measure(const Unit *unit, Type *type, CXType canonical)
{
    type->size = MAX(clang_Type_getSizeOf(canonical), 0);
    type->alignment = MAX(clang_Type_getAlignOf(canonical), 0);
    type->length = MAX(clang_getArraySize(canonical), 0);
    note_layout(unit, canonical);
    if (type->kind == TYPE_RECORD)
        describe_record(unit, type, clang_getCursorDefinition(clang_getTypeDeclaration(canonical)));
}

const Type *unit_type(const Unit *unit, CXType written)
{
    const CXType canonical = clang_getCanonicalType(written);
    if (canonical.kind == CXType_LValueReference || canonical.kind == CXType_RValueReference)
        return unit_type_referring(unit, unit_type(unit, clang_getNonReferenceType(written)), true);
    Type type = {.name = "", .spelling = ""};
    if (canonical.kind == CXType_Invalid)
        return intern(unit, &type);
    type.name = unqualified_spelling(canonical);
    type.spelling = unqualified_spelling(written);
    type.kind = kind_of(canonical, type.name);
    type.is_const = clang_isConstQualifiedType(canonical);
    type.is_volatile = clang_isVolatileQualifiedType(canonical);
    type.is_restrict = clang_isRestrictQualifiedType(canonical);
    if (type.kind == TYPE_POINTER || type.kind == TYPE_ARRAY)
        type.element = unit_type(unit, element_of(written, type.kind));
    if (type.kind != TYPE_OTHER)
        measure(unit, &type, canonical);
    return intern(unit, &type);
}

const Type *unit_type_referring(const Unit *unit, const Type *type, bool is_reference)
{
    Type changed = *type;
    changed.is_reference = is_reference;
    return intern(unit, &changed);
}

const Type *unit_type_decayed(const Unit *unit, const Type *array)
{
    g_autofree char *name = g_strconcat(array->element->name, " *", NULL);
    return intern(unit, &(Type){.kind = TYPE_POINTER,
                                .name = g_intern_string(name),
                                .spelling = g_intern_string(name),
                                .size = sizeof(void *),
                                .alignment = sizeof(void *),
                                .element = array->element});
}
