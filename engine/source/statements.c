/* Statements. libclang lists a statement's parts without saying which is which, and leaves out the
 * absent ones, so some are told apart by the text between them. */
#include "engine/model/scan.h"
#include "engine/source/build.h"

/* A statement's parts, taken from the front. */
typedef struct {
    Builder *builder;
    Node *node;
    CXCursor cursor;
    const CXCursor *next, *end;
} Parts;

static const Node *take(Parts *parts)
{
    if (parts->next == parts->end)
        return NULL;
    return build_adopt(parts->node, build_statement(parts->builder, *parts->next++));
}

static void take_all(Parts *parts)
{
    while (take(parts) != NULL)
        continue;
}

/* For a part that a statement cannot lack, unless clang dropped it after an error. */
static const Node *need(Parts *parts)
{
    const Node *part = take(parts);
    if (part != NULL)
        return part;
    return build_adopt(parts->node,
                       build_implicit(parts->builder, NODE_EMPTY, parts->node, parts->node->type));
}

/* The text just inside the statement's opening parenthesis. */
static const char *header_text(const Parts *parts)
{
    const char *text = scan_until(unit_spelling(parts->builder->unit, parts->cursor), "(");
    return text + (*text == '(');
}

/* [INIT ;] [TYPE NAME =] CONDITION */
static void take_header(Parts *parts)
{
    Node *node = parts->node;
    if (*scan_until(header_text(parts), ";") == ';' && parts->end - parts->next > 2)
        node->init = take(parts);
    if (parts->next < parts->end && parts->next->kind == CXCursor_VarDecl)
        node->init = take(parts);
    node->condition = need(parts);
}

/* if (HEADER) BODY [else OTHERWISE], and likewise while and switch */
static void build_branch(Parts *parts)
{
    take_header(parts);
    parts->node->body = need(parts);
    parts->node->otherwise = take(parts);
}

/* for ([INIT]; [CONDITION]; [STEP]) BODY */
static void build_for(Parts *parts)
{
    Node *node = parts->node;
    const Node **slots[] = {&node->init, &node->condition, &node->step};
    const char *text = header_text(parts);
    for (unsigned i = 0; i < G_N_ELEMENTS(slots); i++) {
        const char *end = scan_until(text, ";");
        if (parts->next < parts->end && parts->next->kind == CXCursor_VarDecl)
            take(parts);
        if (end != scan_blanks(text) && parts->end - parts->next > 1)
            *slots[i] = take(parts);
        text = end + (*end == ';');
    }
    while (parts->end - parts->next > 1)
        take(parts);
    node->body = need(parts);
}

/* for (VARIABLE : RANGE) BODY, where the variable is some element of the range */
static void build_range_for(Parts *parts)
{
    Builder *builder = parts->builder;
    Node *node = parts->node;
    bool is_counted = false; /* the range is an array, of one length in all threads */
    if (parts->end - parts->next == 3 && parts->next->kind == CXCursor_VarDecl) {
        Variable *variable = build_variable(builder, parts->next[0]);
        Node *declared = build_adopt(node, build_node(builder, NODE_VARIABLE, parts->next[0]));
        Node *range = build_expression(builder, parts->next[1]);
        const Type *type = unit_type_referring(builder->unit, variable->type, false);
        Node *element = build_adopt(declared, build_implicit(builder, NODE_INDEX, range, type));
        build_adopt(element, range);
        build_adopt(element, build_implicit(builder, NODE_OTHER, range, node->type));
        declared->variable = variable;
        variable->declaration = node->init = declared;
        build_bind(builder, variable, element);
        parts->next += 2;
        is_counted = range->type->kind == TYPE_ARRAY;
    }
    node->condition = build_adopt(
        node, build_implicit(builder, is_counted ? NODE_CONSTANT : NODE_OTHER, node, node->type));
    while (parts->end - parts->next > 1)
        take(parts);
    node->body = need(parts);
}

/* do BODY while (CONDITION) */
static void build_do(Parts *parts)
{
    parts->node->body = need(parts);
    parts->node->condition = need(parts);
}

static void build_label(Parts *parts)
{
    const enum CXCursorKind kind = parts->cursor.kind;
    parts->node->name = kind == CXCursor_LabelStmt
                            ? cursor_name(parts->cursor)
                            : g_intern_string(kind == CXCursor_CaseStmt ? "case" : "default");
    parts->next = MAX(parts->next, parts->end - 1);
    parts->node->body = need(parts);
}

static void build_goto(Parts *parts)
{
    parts->node->name = cursor_name(clang_getCursorReferenced(parts->cursor));
}

static void build_declared(Parts *parts)
{
    Node *node = parts->node;
    Variable *variable = build_variable(parts->builder, parts->cursor);
    node->variable = variable;
    if (variable->declaration == NULL)
        variable->declaration = node;
    const CXCursor initialiser = clang_Cursor_getVarDeclInitializer(parts->cursor);
    if (variable->storage == STORAGE_LOCAL && !cursor_is_null(initialiser)) {
        const bool is_left_unset =
            initialiser.kind == CXCursor_CallExpr &&
            clang_Cursor_getNumArguments(initialiser) == 0 &&
            clang_CXXMethod_isDefaulted(clang_getCursorReferenced(initialiser)) &&
            clang_isPODType(clang_getCursorType(initialiser));
        if (!is_left_unset)
            build_bind(parts->builder, variable,
                       build_adopt(node, build_expression(parts->builder, initialiser)));
    }
}

static void append_literals(GString *literals, const char *text, const char *stops)
{
    text = scan_blanks(text);
    for (const char *end = scan_until(text, stops); text < end;
         text = scan_blanks(scan_token(text)))
        if (*text == '"')
            g_string_append_len(literals, text + 1, MAX(scan_token(text) - text - 2, 0));
}

/* An operand that no conversion wraps is an output. The instructions may be a macro's argument. */
static void build_assembly(Parts *parts)
{
    g_autoptr(GString) instructions = g_string_new(NULL);
    append_literals(instructions, header_text(parts), ":");
    const SourceFile *file =
        sources_find(parts->builder->unit->program->sources, parts->node->span.file);
    const char *call = file != NULL ? scan_until(file->text + parts->node->span.start, "(;") : "";
    if (instructions->len == 0 && *call == '(')
        append_literals(instructions, call + 1, ",:)");
    parts->node->name = g_intern_static_string("asm");
    parts->node->assembly = g_intern_string(instructions->str);
    while (parts->next < parts->end) {
        const bool is_output = parts->next->kind != CXCursor_UnexposedExpr;
        const Node *operand = take(parts);
        sketch_of(operand)->passed_as =
            unit_type_referring(parts->builder->unit, operand->type, is_output);
    }
}

/* The names of a structured binding would be variables that the model does not connect. */
static void build_binding(Parts *parts)
{
    if (*scan_until(unit_spelling(parts->builder->unit, parts->cursor), "&[") == '&')
        parts->builder->frame->unsound = "it has a structured binding to references";
    for (; parts->next < parts->end; parts->next++)
        if (clang_isExpression(parts->next->kind))
            build_adopt(parts->node, build_expression(parts->builder, *parts->next));
}

static const struct {
    enum CXCursorKind cursor;
    NodeKind kind;
    void (*build)(Parts *parts);
} statements[] = {
    {CXCursor_CompoundStmt, NODE_BLOCK, take_all},
    {CXCursor_DeclStmt, NODE_DECLARATION, take_all},
    {CXCursor_VarDecl, NODE_VARIABLE, build_declared},
    {CXCursor_UnexposedDecl, NODE_OTHER, build_binding},
    {CXCursor_IfStmt, NODE_IF, build_branch},
    {CXCursor_WhileStmt, NODE_WHILE, build_branch},
    {CXCursor_SwitchStmt, NODE_SWITCH, build_branch},
    {CXCursor_ForStmt, NODE_FOR, build_for},
    {CXCursor_CXXForRangeStmt, NODE_FOR, build_range_for},
    {CXCursor_DoStmt, NODE_DO, build_do},
    {CXCursor_CaseStmt, NODE_LABEL, build_label},
    {CXCursor_DefaultStmt, NODE_LABEL, build_label},
    {CXCursor_LabelStmt, NODE_LABEL, build_label},
    {CXCursor_ReturnStmt, NODE_RETURN, take_all},
    {CXCursor_BreakStmt, NODE_BREAK, take_all},
    {CXCursor_ContinueStmt, NODE_CONTINUE, take_all},
    {CXCursor_GotoStmt, NODE_GOTO, build_goto},
    {CXCursor_NullStmt, NODE_EMPTY, take_all},
    {CXCursor_GCCAsmStmt, NODE_OTHER, build_assembly},
};

/* `#pragma unroll` and [[attributes]] wrap their statement. */
static Node *build_attributed(Builder *builder, CXCursor wrapper, CXCursor inner)
{
    Node *node = build_statement(builder, inner);
    const Span outer = unit_span(builder->unit, wrapper, NULL);
    if (outer.file == node->span.file && outer.start < node->span.start)
        node->extent = (Span){outer.file, outer.start, node->extent.end, outer.line, outer.column};
    return node;
}

Node *build_statement(Builder *builder, CXCursor cursor)
{
    if (clang_isExpression(cursor.kind))
        return build_expression(builder, cursor);
    g_autoptr(GArray) operands = cursor_operands(cursor);
    const CXCursor *first = (void *)operands->data;
    if (cursor.kind == CXCursor_UnexposedStmt && operands->len > 0)
        return build_attributed(builder, cursor, first[operands->len - 1]);
    Parts parts = {builder, build_node(builder, NODE_OTHER, cursor), cursor, first,
                   first != NULL ? first + operands->len : NULL};
    for (unsigned i = 0; i < G_N_ELEMENTS(statements); i++)
        if (statements[i].cursor == cursor.kind) {
            parts.node->kind = statements[i].kind;
            statements[i].build(&parts);
            return parts.node;
        }
    take_all(&parts);
    return parts.node;
}
