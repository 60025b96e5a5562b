/* Calls. A function of the user's is copied in under each of its calls; a library's is classified
 * by library.c; and what only looks like a call, such as copying a struct, becomes what it is. */
#include <string.h>

#include "engine/model/each.h"
#include "engine/source/build.h"
#include "engine/source/cite.h"

enum {
    MAX_KERNEL_NODES = 200000 /* past this, calls are left unknown */
};

static bool is_instantiation(CXCursor function)
{
    for (CXCursor scope = function; clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (!cursor_is_null(clang_getSpecializedCursorTemplate(scope)))
            return true;
    return false;
}

static const char *parse_problem(const Unit *unit, CXCursor function)
{
    const Span span = unit_span(unit, function, NULL);
    FOR_EACH_VALUE (const ParseError, error, unit->program->errors)
        if (span_contains(span, error->span)) {
            g_autofree char *problem = g_strdup_printf(
                "clang cannot parse %s: %s",
                cite_line(unit->program->sources, error->span.file, error->span.line),
                error->message);
            return g_intern_string(problem);
        }
    return NULL;
}

static Frame *enter(Builder *builder, CXCursor function)
{
    const CXCursor owner = clang_getCursorSemanticParent(function);
    Frame *frame = g_new0(Frame, 1);
    *frame = (Frame){.function = function,
                     .caller = builder->frame,
                     .enclosing = g_hash_table_lookup(builder->lambdas, &owner),
                     .locals = cursor_table_new(),
                     .is_generic = is_instantiation(function),
                     .unsound = parse_problem(builder->unit, function)};
    g_ptr_array_add(builder->frames, frame);
    return builder->frame = frame;
}

static void bind_parameters(Builder *builder, Node *call, GPtrArray *parameters)
{
    Frame *frame = builder->frame;
    if (call != NULL && (call->has_object || sketch_of(call)->is_construction)) {
        const Type *type = call->has_object ? node_child(call, 0)->type : call->type;
        frame->self =
            kernel_add_variable(builder->kernel, "this", STORAGE_LOCAL,
                                unit_type_referring(builder->unit, type, call->has_object));
        if (call->has_object)
            g_ptr_array_add(parameters, frame->self);
        else
            call->variable = frame->self;
    }
    for (int i = 0; i < clang_Cursor_getNumArguments(frame->function); i++)
        g_ptr_array_add(parameters,
                        build_variable(builder, clang_Cursor_getArgument(frame->function, i)));
    for (unsigned i = 0; call != NULL && i < parameters->len; i++)
        build_bind(builder, parameters->pdata[i], node_child(call, i));
}

/* A constructor's initialiser becomes a NODE_OTHER that names the object and the field. */
static Node *build_initialiser(Builder *builder, CXCursor field, CXCursor cursor)
{
    Node *value = build_expression(builder, cursor);
    Node *node = build_implicit(builder, NODE_OTHER, value, value->type);
    node->variable = builder->frame->self;
    build_adopt(node, value);
    if (field.kind == CXCursor_MemberRef) {
        sketch_of(value)->field = cursor_name(field);
        sketch_of(value)->passed_as =
            unit_type(builder->unit, clang_getCursorType(clang_getCursorReferenced(field)));
    }
    return node;
}

static Node *build_body(Builder *builder, CXCursor function)
{
    g_autoptr(GArray) children = cursor_children(function);
    const CXCursor *parts = (void *)children->data;
    const bool has_body =
        children->len > 0 && parts[children->len - 1].kind == CXCursor_CompoundStmt;
    Node *body = has_body ? build_statement(builder, parts[children->len - 1])
                          : build_node(builder, NODE_BLOCK, function);
    for (int i = (int)children->len - 1; function.kind == CXCursor_Constructor && i > 0; i--)
        if (clang_isExpression(parts[i].kind)) {
            Node *initialiser = build_initialiser(builder, parts[i - 1], parts[i]);
            initialiser->parent = body;
            g_ptr_array_insert(body->children, 0, initialiser);
        }
    return body;
}

Node *build_function(Builder *builder, CXCursor definition, Node *call, GPtrArray *parameters)
{
    Frame *caller = builder->frame;
    const Frame *frame = enter(builder, definition);
    bind_parameters(builder, call, parameters);
    Node *body = build_body(builder, definition);
    body->unsound = frame->unsound;
    body->is_generic = frame->is_generic;
    builder->frame = caller;
    return body;
}

static bool can_copy_in(const Builder *builder, const Node *call, CXCursor cursor,
                        CXCursor definition)
{
    for (const Frame *frame = builder->frame; frame != NULL; frame = frame->caller)
        if (clang_equalCursors(frame->function, definition))
            return false;
    return builder->node_count < MAX_KERNEL_NODES && !clang_Cursor_isDynamicCall(cursor) &&
           !cursor_has_child(definition, CXCursor_CUDAGlobalAttr) &&
           clang_Cursor_getNumArguments(definition) == (int)node_argument_count(call);
}

/* Gives a call of the user's function its body, which may be written in another unit. */
static void copy_in(Builder *builder, Node *call, CXCursor cursor, CXCursor callee)
{
    const Unit *home = builder->unit;
    const Definition definition = linker_find(builder->linker, home, callee);
    if (!can_copy_in(builder, call, cursor, definition.cursor)) {
        linker_hide_callers(builder->linker, home, callee);
        return;
    }
    call->call = CALL_USER;
    call->parameters = g_ptr_array_new();
    builder->unit = definition.unit;
    call->body =
        build_adopt(call, build_function(builder, definition.cursor, call, call->parameters));
    builder->unit = home;
}

static Node *discard(Node *node, Node *kept)
{
    g_ptr_array_unref(node->children);
    g_free(node);
    kept->parent = NULL;
    return kept;
}

/* The object of `object.method(...)`, `pointer->method(...)` or plain `method(...)`. */
static Node *build_object(Builder *builder, CXCursor member)
{
    Node *access = build_expression(builder, member);
    if (access->kind != NODE_MEMBER)
        return access;
    const bool arrow = access->arrow;
    Node *object = discard(access, access->children->pdata[0]);
    return arrow ? build_dereference(builder, object) : object;
}

/* libclang shows an omitted argument as an empty expression. Unless it is a number, the default in
 * the user's declaration stands for it. */
static Node *build_argument(Builder *builder, Node *call, CXCursor given, CXCursor parameter)
{
    Node *argument = build_expression(builder, given);
    if (argument->kind != NODE_CONSTANT || argument->is_constant || call->is_library ||
        cursor_bare(given).kind != CXCursor_UnexposedExpr)
        return argument;
    const CXCursor fallback = clang_Cursor_getVarDeclInitializer(parameter);
    if (!cursor_is_null(fallback))
        return discard(argument, build_expression(builder, fallback));
    argument->kind = NODE_OTHER;
    return argument;
}

static void build_arguments(Builder *builder, Node *call, CXCursor cursor, CXCursor callee)
{
    g_autoptr(GArray) operands = cursor_operands(cursor);
    const int count = clang_Cursor_getNumArguments(cursor);
    const bool is_method =
        callee.kind == CXCursor_CXXMethod || callee.kind == CXCursor_ConversionFunction;
    const CXCursor member =
        operands->len > 0 ? cursor_bare(g_array_index(operands, CXCursor, 0)) : cursor;
    /* A group's methods are static, yet only their object tells which group is meant. */
    call->has_object = is_method && (!clang_CXXMethod_isStatic(callee) ||
                                     (call->is_library && member.kind == CXCursor_MemberRefExpr));
    /* An operator has its object among the arguments. */
    if (call->has_object && count == clang_Cursor_getNumArguments(callee) &&
        member.kind == CXCursor_MemberRefExpr)
        build_adopt(call, build_object(builder, member));
    for (int i = 0; i < count; i++) {
        const int position = (int)call->children->len - call->has_object;
        const Node *argument =
            build_adopt(call, build_argument(builder, call, clang_Cursor_getArgument(cursor, i),
                                             clang_Cursor_getArgument(callee, position)));
        if (position >= 0)
            sketch_of(argument)->passed_as =
                unit_type(builder->unit, clang_getArgType(clang_getCursorType(callee), position));
    }
    sketch_of(call)->keeps_object = is_method && clang_CXXMethod_isConst(callee);
    call->has_object &= call->children->len > 0;
}

/* Scalars, half and the toolkit's vectors, whose operators do what the built-in ones do. */
static bool has_plain_operands(const Node *call)
{
    FOR_EACH (const Node, operand, call->children)
        if (operand->type->kind == TYPE_RECORD && strstr(operand->type->name, "::") != NULL)
            return false;
    return true;
}

static bool is_conversion(const Node *call, CXCursor callee)
{
    if (call->children->len != 1)
        return false;
    if (clang_CXXConstructor_isCopyConstructor(callee) ||
        clang_CXXConstructor_isMoveConstructor(callee))
        return call->is_library || clang_CXXMethod_isDefaulted(callee);
    if (callee.kind == CXCursor_ConversionFunction)
        return node_child(call, 0)->type->kind == TYPE_HALF;
    return callee.kind == CXCursor_Constructor && call->type->kind == TYPE_HALF;
}

static bool make_operator(Builder *builder, Node *call, CXCursor callee)
{
    const bool is_library = call->is_library;
    const char *spelling = is_library && library_is_load(call->name) ? "*"
                           : g_str_has_prefix(call->name, "operator")
                               ? call->name + strlen("operator")
                               : NULL;
    const bool is_plain =
        is_library ? has_plain_operands(call) : clang_CXXMethod_isDefaulted(callee);
    if (spelling == NULL || !is_plain || !build_operator(call, spelling, call->children->len == 2))
        return false;
    if (call->postfix) {
        Node *marker = g_ptr_array_steal_index(call->children, 1);
        discard(marker, call);
    }
    call->has_object = false;
    call->type = unit_type_referring(builder->unit, call->type, false);
    return true;
}

/* A lambda that is handed to a library has no call to stand under. */
static void build_lambda_body(Builder *builder, Node *lambda)
{
    g_autoptr(GArray) operands = cursor_operands(sketch_of(lambda)->cursor);
    if (operands->len > 0)
        lambda->body = build_adopt(
            lambda, build_statement(builder, g_array_index(operands, CXCursor, operands->len - 1)));
}

/* Only in host code: a kernel's analyses take a launch for an unknown call. */
static void add_configuration(Builder *builder, Node *launch, CXCursor cursor)
{
    const Frame *root = builder->frames->pdata[0];
    g_autoptr(GArray) operands = cursor_operands(cursor);
    const CXCursor second = operands->len > 1 ? g_array_index(operands, CXCursor, 1) : cursor;
    if (!cursor_has_child(root->function, CXCursor_CUDAGlobalAttr) &&
        g_str_has_suffix(cursor_name(second), "CallConfiguration"))
        launch->init = build_adopt(launch, build_expression(builder, second));
}

Node *build_call(Builder *builder, CXCursor cursor)
{
    const CXCursor callee = clang_getCursorReferenced(cursor);
    const CXCursor definition = linker_find(builder->linker, builder->unit, callee).cursor;
    const bool is_function = clang_Cursor_getNumArguments(callee) >= 0;
    Node *call = build_node(builder, NODE_CALL, cursor);
    call->name = cursor_name(callee);
    call->call = CALL_UNKNOWN;
    sketch_of(call)->is_construction = callee.kind == CXCursor_Constructor;
    /* A compiler's built-in function is declared where it is first used. */
    call->is_library =
        is_function && (!unit_owns(builder->unit, callee) ||
                        (cursor_is_null(definition) && g_str_has_prefix(call->name, "__")));
    if (is_function && unit_type(builder->unit, clang_getCursorResultType(callee))->is_reference)
        call->type = unit_type_referring(builder->unit, call->type, true);
    build_arguments(builder, call, cursor, callee);
    if (is_conversion(call, callee))
        return discard(call, call->children->pdata[0]);
    if (make_operator(builder, call, callee))
        return call;
    if (call->is_library) {
        call->call = library_classify(call, callee);
        FOR_EACH (Node, argument, call->children)
            if (argument->kind == NODE_LAMBDA)
                build_lambda_body(builder, argument);
        builder->kernel->uses_grid |= strstr(call->type->name, "::grid_group") != NULL ||
                                      g_str_equal(call->name, "group_index");
    } else if (is_function && clang_CXXMethod_isDefaulted(callee)) {
        call->call = CALL_PURE;
    } else if (is_function) {
        copy_in(builder, call, cursor, callee);
        add_configuration(builder, call, cursor);
    }
    call->may_launch =
        call->is_library ? library_may_launch(call, callee) : call->call == CALL_UNKNOWN;
    return call;
}

static enum CXChildVisitResult collect_name(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                            void *names)
{
    if (cursor.kind == CXCursor_DeclRefExpr)
        g_array_append_val((GArray *)names, cursor);
    return CXChildVisit_Recurse;
}

/* libclang lists the operands of what initialises each capture. So it shows the name of a copy,
 * which is converted or constructed, and nothing for a reference. */
static void build_captures(Builder *builder, Node *lambda, CXCursor cursor)
{
    g_autoptr(GArray) parts = cursor_children(cursor);
    g_autoptr(GArray) copied = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    FOR_EACH_VALUE (const CXCursor, part, parts) {
        const CXCursor captured = clang_getCursorReferenced(*part);
        if (part->kind == CXCursor_VariableRef && captured.kind == CXCursor_VarDecl &&
            clang_equalLocations(clang_getCursorLocation(captured), clang_getCursorLocation(*part)))
            build_adopt(lambda, build_statement(builder, captured)); /* [name = value] */
        if (clang_isExpression(part->kind)) {
            collect_name(*part, cursor, copied);
            clang_visitChildren(*part, collect_name, copied);
        }
    }
    lambda->captures = g_ptr_array_new();
    FOR_EACH_VALUE (const CXCursor, name, copied) {
        const CXCursor declaration = clang_getCursorReferenced(*name);
        if (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl)
            g_ptr_array_add(lambda->captures, build_variable(builder, declaration));
    }
}

Node *build_lambda(Builder *builder, CXCursor cursor)
{
    Node *node = build_node(builder, NODE_LAMBDA, cursor);
    const CXCursor closure = clang_getTypeDeclaration(clang_getCursorType(cursor));
    g_hash_table_insert(builder->lambdas, cursor_key(closure), builder->frame);
    sketch_of(node)->cursor = cursor;
    build_captures(builder, node, cursor);
    return node;
}
