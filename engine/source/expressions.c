/* Expressions other than calls. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/source/build.h"

static CXCursor operand_at(const GArray *operands, unsigned index)
{
    return index < operands->len ? g_array_index(operands, CXCursor, index) : clang_getNullCursor();
}

static CXCursor only_operand(CXCursor cursor)
{
    g_autoptr(GArray) operands = cursor_operands(cursor);
    return operands->len == 1 ? operand_at(operands, 0) : clang_getNullCursor();
}

static bool is_wrapper(CXCursor cursor)
{
    return (cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedExpr) &&
           clang_isExpression(only_operand(cursor).kind);
}

CXCursor cursor_bare(CXCursor cursor)
{
    while (is_wrapper(cursor))
        cursor = only_operand(cursor);
    return cursor;
}

static void adopt_all(Builder *builder, Node *node, const GArray *operands)
{
    FOR_EACH_VALUE (const CXCursor, operand, operands)
        build_adopt(node, build_statement(builder, *operand));
}

static bool find_operator(Node *node, NodeKind kind, const char *spelling, Operator first,
                          Operator last)
{
    for (Operator op = first; op <= last; op++)
        if (g_str_equal(spelling, operator_text(op))) {
            node->kind = kind;
            node->op = op;
            return true;
        }
    return false;
}

bool build_operator(Node *node, const char *spelling, bool postfix)
{
    if (g_str_equal(spelling, "++") || g_str_equal(spelling, "--")) {
        node->postfix = postfix;
        return find_operator(node, NODE_INCREMENT, spelling + 1, OP_ADD, OP_SUBTRACT);
    }
    if (node->children->len == 1)
        return find_operator(node, NODE_UNARY, spelling, OP_PLUS, OP_DEREFERENCE);
    if (node->children->len != 2)
        return false;
    if (find_operator(node, NODE_BINARY, spelling, OP_ADD, OP_COMMA))
        return true;
    if (!g_str_has_suffix(spelling, "="))
        return false;
    g_autofree char *combined = g_strndup(spelling, strlen(spelling) - 1);
    return find_operator(node, NODE_ASSIGN, combined, OP_NONE, OP_XOR);
}

Node *build_dereference(Builder *builder, Node *pointer)
{
    const Type *type = pointer->type->element != NULL ? pointer->type->element : pointer->type;
    Node *node = build_implicit(builder, NODE_UNARY, pointer, type);
    node->op = OP_DEREFERENCE;
    build_adopt(node, pointer);
    return node;
}

static Node *build_self(Builder *builder, const Node *at)
{
    const Frame *frame = builder->frame;
    while (frame->enclosing != NULL)
        frame = frame->enclosing;
    if (frame->self == NULL)
        return build_implicit(builder, NODE_OTHER, at, at->type);
    Node *node = build_implicit(builder, NODE_NAME, at,
                                unit_type_referring(builder->unit, frame->self->type, false));
    node->variable = frame->self;
    return node;
}

static void build_name(Builder *builder, Node *node, CXCursor cursor)
{
    const CXCursor declaration = clang_getCursorReferenced(cursor);
    const bool is_variable = declaration.kind == CXCursor_VarDecl ||
                             declaration.kind == CXCursor_ParmDecl ||
                             declaration.kind == CXCursor_UnexposedDecl;
    node->kind = is_variable ? NODE_NAME : NODE_CONSTANT;
    node->spelled = unit_macro_position(builder->unit, cursor);
    if (is_variable)
        node->variable = build_variable(builder, declaration);
    else
        linker_hide_callers(builder->linker, builder->unit, declaration);
    if (is_variable && node->variable->type->kind == TYPE_POINTER) /* `int a[]` as a parameter */
        node->type = unit_type_referring(builder->unit, node->variable->type, false);
}

static bool build_builtin(Builder *builder, Node *node, CXCursor object)
{
    static const char *const names[] = {
        [BUILTIN_THREAD_INDEX] = "threadIdx",
        [BUILTIN_BLOCK_INDEX] = "blockIdx",
        [BUILTIN_BLOCK_SIZE] = "blockDim",
        [BUILTIN_GRID_SIZE] = "gridDim",
    };
    if (object.kind != CXCursor_DeclRefExpr ||
        unit_owns(builder->unit, clang_getCursorReferenced(object)))
        return false;
    const char *name = cursor_name(object);
    for (Builtin builtin = 0; builtin < G_N_ELEMENTS(names); builtin++)
        if (g_str_equal(name, names[builtin])) {
            node->kind = NODE_BUILTIN;
            node->builtin = builtin;
            node->axis = strlen(node->name) == 1 ? node->name[0] - 'x' : AXIS_ALL;
            builder->kernel->uses_grid |=
                builtin == BUILTIN_BLOCK_INDEX || builtin == BUILTIN_GRID_SIZE;
            return true;
        }
    return false;
}

/* libclang counts from the innermost struct, which is the object only if that has a name. */
static int field_offset(CXCursor field)
{
    const long long bits = clang_Cursor_getOffsetOfField(field);
    const bool is_plain = bits >= 0 && !clang_Cursor_isBitField(field) &&
                          !clang_Cursor_isAnonymousRecordDecl(clang_getCursorSemanticParent(field));
    return is_plain ? (int)(bits / CHAR_BIT) : -1;
}

/* For a method, the node is left with its object as the only child. */
static void build_member(Builder *builder, Node *node, CXCursor cursor)
{
    const CXCursor member = clang_getCursorReferenced(cursor), object = only_operand(cursor);
    node->name = cursor_name(cursor);
    if (member.kind == CXCursor_VarDecl || member.kind == CXCursor_EnumConstantDecl) {
        build_name(builder, node, cursor);
    } else if (!build_builtin(builder, node, cursor_bare(object))) {
        const bool is_own =
            cursor_is_null(object) || cursor_bare(object).kind == CXCursor_CXXThisExpr;
        const Node *base = build_adopt(node, is_own ? build_self(builder, node)
                                                    : build_expression(builder, object));
        node->kind = NODE_MEMBER;
        node->arrow = !is_own && base->type->element != NULL;
        node->offset = field_offset(member);
        if (unit_type(builder->unit, clang_getCursorType(member))->is_reference)
            node->type = unit_type_referring(builder->unit, node->type, true);
    }
}

/* assert(E) expands to static_cast<bool>(E) ? void(0) : __assert_fail(...). */
static void build_conditional(Builder *builder, Node *node, const GArray *operands)
{
    if (g_str_equal(cursor_name(cursor_bare(operand_at(operands, 2))), "__assert_fail")) {
        const CXCursor test = cursor_bare(operand_at(operands, 0));
        const CXCursor uncast = test.kind == CXCursor_CXXStaticCastExpr ? only_operand(test) : test;
        node->kind = NODE_ASSERT;
        node->condition = build_adopt(node, build_expression(builder, uncast));
        return;
    }
    adopt_all(builder, node, operands);
    node->kind = NODE_CONDITIONAL;
    node->condition = node_child(node, 0);
    node->body = node_child(node, 1);
    node->otherwise = node_child(node, 2);
}

/* An expression's type is never a reference, so only the text shows a cast to one. */
static void build_cast(Builder *builder, Node *node, CXCursor operand)
{
    const Node *child = build_adopt(node, build_expression(builder, operand));
    node->kind = NODE_CAST;
    if (child->extent.start > node->span.start && node_is_lvalue(child) &&
        memchr(unit_text(builder->unit, node->span), '&', child->extent.start - node->span.start))
        node->type = unit_type_referring(builder->unit, node->type, true);
}

static enum CXVisitorResult collect_field(CXCursor field, void *fields)
{
    g_array_append_val((GArray *)fields, field);
    return CXVisit_Continue;
}

static void build_list(Builder *builder, Node *node, CXCursor cursor, const GArray *operands)
{
    node->name = g_intern_static_string("{}");
    adopt_all(builder, node, operands);
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    if (node->type->kind == TYPE_RECORD)
        clang_Type_visitFields(clang_getCanonicalType(clang_getCursorType(cursor)), collect_field,
                               fields);
    for (unsigned i = 0; fields->len == operands->len && i < fields->len; i++) {
        Sketch *element = sketch_of(node_child(node, i));
        element->field = cursor_name(operand_at(fields, i));
        element->passed_as = unit_type(builder->unit, clang_getCursorType(operand_at(fields, i)));
    }
}

static void build_unary(Node *node, CXCursor cursor)
{
    const enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(cursor);
    build_operator(node, unit_intern(clang_getUnaryOperatorKindSpelling(op)),
                   op == CXUnaryOperator_PostInc || op == CXUnaryOperator_PostDec);
}

static void build_binary(Node *node, CXCursor cursor)
{
    const enum CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(cursor);
    build_operator(node, unit_intern(clang_getBinaryOperatorKindSpelling(op)), false);
}

static Node *build_bare(Builder *builder, CXCursor cursor)
{
    if (cursor.kind == CXCursor_CallExpr)
        return build_call(builder, cursor);
    if (cursor.kind == CXCursor_LambdaExpr)
        return build_lambda(builder, cursor);
    Node *node = build_node(builder, NODE_OTHER, cursor);
    g_autoptr(GArray) operands = cursor_operands(cursor);
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral ... CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_CXXNullPtrLiteralExpr:
    case CXCursor_GNUNullExpr:
    case CXCursor_UnaryExpr:
    case CXCursor_SizeOfPackExpr:
        node->kind = NODE_CONSTANT;
        break;
    case CXCursor_DeclRefExpr:
        build_name(builder, node, cursor);
        break;
    case CXCursor_MemberRefExpr:
        build_member(builder, node, cursor);
        break;
    case CXCursor_CXXThisExpr:
        build_adopt(node, build_self(builder, node));
        build_operator(node, "&", false);
        break;
    case CXCursor_ArraySubscriptExpr:
        adopt_all(builder, node, operands);
        node->kind = operands->len == 2 ? NODE_INDEX : NODE_OTHER;
        break;
    case CXCursor_UnaryOperator:
        adopt_all(builder, node, operands);
        build_unary(node, cursor);
        break;
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        adopt_all(builder, node, operands);
        build_binary(node, cursor);
        break;
    case CXCursor_ConditionalOperator:
        build_conditional(builder, node, operands);
        break;
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr ... CXCursor_CXXFunctionalCastExpr:
        build_cast(builder, node, operand_at(operands, operands->len - 1));
        break;
    case CXCursor_InitListExpr:
        build_list(builder, node, cursor, operands);
        break;
    default: /* with no operands: a default argument, T(), __func__ */
        adopt_all(builder, node, operands);
        node->kind = operands->len == 0 ? NODE_CONSTANT : NODE_OTHER;
    }
    return node;
}

static void evaluate(Builder *builder, Node *node, CXCursor cursor)
{
    if (!type_is_integer(node->type) || node->kind == NODE_ASSIGN || node->op == OP_COMMA)
        return;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (result == NULL)
        return;
    if (clang_EvalResult_getKind(result) == CXEval_Int) {
        node->is_constant = true;
        node->constant = clang_EvalResult_getAsLongLong(result);
        node->knob = knob_of(builder, node, cursor);
    }
    clang_EvalResult_dispose(result);
}

Node *build_expression(Builder *builder, CXCursor cursor)
{
    if (!is_wrapper(cursor)) {
        Node *node = build_bare(builder, cursor);
        evaluate(builder, node, cursor);
        return node;
    }
    Node *node = build_expression(builder, only_operand(cursor));
    if (cursor.kind == CXCursor_ParenExpr) {
        const Span extent = unit_span(builder->unit, cursor, NULL);
        if (*unit_text(builder->unit, extent) == '(' && span_contains(extent, node->span))
            node->extent = extent;
    }
    return node;
}
