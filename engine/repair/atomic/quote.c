/* A quotation is the node's own text with some descendants exchanged, so the user's spacing, macros
 * and casts survive. A local that has no value yet at the new place, or that carries the old value,
 * is exchanged for the expression that defines it. */
#include "engine/repair/atomic/quote.h"

#include <string.h>

#include "engine/analysis/update/update.h"
#include "engine/model/each.h"
#include "engine/source/program.h"

static const Quoting VERBATIM = {0};

/* Inside a macro, only its arguments and its whole expansion have a text of their own. */
static bool has_text(const Node *node)
{
    return node->exact || !span_equal(node->span, node->parent->span);
}

static bool is_named(const Node *node, const Quoting *quoting)
{
    if (node == quoting->hoisted)
        return true;
    if (quoting->reads != NULL)
        FOR_EACH (const Access, read, quoting->reads)
            if (read->node == node)
                return true;
    return false;
}

static bool is_written_out(const Node *node, const Quoting *quoting)
{
    const Node *definition = trace_is_local(node) ? trace_definition(node->variable, node) : NULL;
    if (definition == NULL || node_frame(definition) != node_frame(node))
        return false;
    return (quoting->steps && g_ptr_array_find((GPtrArray *)quoting->steps, definition, NULL)) ||
           (quoting->place && node_end_id(definition) > quoting->place->id);
}

/* Whether this thread stores to the variable between the two nodes. */
static bool stored_between(const Variable *variable, const Node *a, const Node *b)
{
    FOR_EACH (const Access, access, variable->accesses)
        if (access->kind != ACCESS_READ && node_end_id(access->operation) > MIN(a->id, b->id) &&
            node_end_id(access->operation) <= MAX(a->id, b->id))
            return true;
    return false;
}

static bool same_at_place(const Node *node, const Quoting *quoting)
{
    if (quoting->place == NULL)
        return true;
    FOR_EACH (const Access, access, node->kernel->accesses)
        if (access->node == node && stored_between(access->variable, node, quoting->place))
            return false;
    return true;
}

/* Adds the descendants to exchange, in text order. */
static bool find_exchanges(const Node *node, const Quoting *quoting, GPtrArray *exchanges)
{
    if (is_named(node, quoting) || is_written_out(node, quoting)) {
        g_ptr_array_add(exchanges, (void *)node);
        return has_text(node);
    }
    FOR_EACH (const Node, child, node->children)
        if (!find_exchanges(child, quoting, exchanges))
            return false;
    return (node->kind == NODE_NAME && node->parent->kind == NODE_VARIABLE) ||
           same_at_place(node, quoting);
}

static int compare_starts(const void *a, const void *b)
{
    return (int)(*(const Node *const *)a)->span.start - (int)(*(const Node *const *)b)->span.start;
}

static char *quote_exchanged(const Node *node, const Quoting *quoting, bool alone)
{
    if (is_named(node, quoting))
        return g_strdup(node == quoting->hoisted ? quoting->hoisted_name : quoting->old);
    const Node *origin = trace_origin(node);
    if (origin == NULL || node_has_effects(origin))
        return NULL;
    if (origin->type->name == node->type->name)
        return alone ? quote(origin, quoting) : quote_operand(origin, quoting);
    g_autofree char *value = quote_operand(origin, quoting);
    const char *type = node_type_text(node);
    return value && type ? g_strdup_printf("(%s)%s", type, value) : NULL;
}

char *quote(const Node *expression, const Quoting *quoting)
{
    quoting = quoting != NULL ? quoting : &VERBATIM;
    if (is_named(expression, quoting) || is_written_out(expression, quoting))
        return quote_exchanged(expression, quoting, true);
    g_autoptr(GPtrArray) exchanges = g_ptr_array_new();
    if (!has_text(expression) || !find_exchanges(expression, quoting, exchanges))
        return NULL;
    g_ptr_array_sort(exchanges, compare_starts);
    g_autofree char *original = node_text(expression);
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned done = 0;
    FOR_EACH (const Node, node, exchanges) {
        g_autofree char *replacement = quote_exchanged(node, quoting, false);
        if (replacement == NULL || !span_contains(expression->span, node->span))
            return NULL;
        const unsigned start = node->span.start - expression->span.start;
        if (start < done)
            continue; /* a macro's argument, met once for each use */
        g_string_append_len(text, original + done, start - done);
        g_string_append(text, replacement);
        done = node->span.end - expression->span.start;
    }
    g_string_append(text, original + done);
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static char *parenthesised(char *text)
{
    g_autofree char *inner = text;
    return inner != NULL ? g_strconcat("(", inner, ")", NULL) : NULL;
}

static bool is_loose(const Node *node, const Quoting *quoting)
{
    if (quoting != NULL && is_named(node, quoting))
        return false;
    if (quoting != NULL && is_written_out(node, quoting) && trace_origin(node) != NULL)
        return is_loose(trace_origin(node), quoting);
    return node->kind == NODE_BINARY || node->kind == NODE_CONDITIONAL || node->kind == NODE_ASSIGN;
}

char *quote_operand(const Node *expression, const Quoting *quoting)
{
    char *text = quote(expression, quoting);
    return is_loose(expression, quoting) || (text && *text == '-') ? parenthesised(text) : text;
}

char *quote_test(const Node *expression, bool holds, const Quoting *quoting)
{
    const bool tight = expression->kind == NODE_BINARY && expression->op < OP_LOGICAL_OR;
    g_autofree char *text =
        holds && tight ? quote(expression, quoting) : quote_operand(expression, quoting);
    return text != NULL ? g_strconcat(holds ? "" : "!", text, NULL) : NULL;
}

static bool is_by_address(const Access *access)
{
    return access->kind == ACCESS_ATOMIC && access->node->type->element != NULL;
}

static char *address_of(const Node *lvalue)
{
    if (lvalue->kind == NODE_UNARY && lvalue->op == OP_DEREFERENCE &&
        has_text(node_child(lvalue, 0)))
        return quote_operand(node_child(lvalue, 0), NULL);
    g_autofree char *text = quote_operand(lvalue, NULL);
    return text != NULL ? g_strconcat("&", text, NULL) : NULL;
}

char *quote_address(const Access *access)
{
    return is_by_address(access) ? quote_operand(access->node, NULL) : address_of(access->node);
}

char *quote_lock_place(const Access *access)
{
    FOR_EACH (const Node, part, access->node->children)
        if (node_has_effects(part))
            return NULL;
    return quote_address(access);
}

char *quote_record_address(const Node *member)
{
    const Node *record = node_child(member, 0);
    g_autofree char *text = node_text(member);
    if (g_str_equal(text, member->name))
        return g_strdup("this");
    return member->arrow ? quote_operand(record, NULL) : address_of(record);
}

const char *quote_type(const Access *access)
{
    if (is_by_address(access))
        return node_frame(access->node)->is_generic ? "auto"
                                                    : update_element_type(access)->spelling;
    const char *text = node_type_text(access->node);
    return text != NULL ? text : "auto";
}

const char *quote_name(const Access *access)
{
    FOR_EACH_NODE (node, access->node) {
        if (node->kind == NODE_MEMBER)
            return node->name;
        if (node->kind == NODE_NAME)
            return node->variable->name;
    }
    return access->variable->name;
}

bool quote_mentions(const Node *first, const Node *last, const char *word)
{
    Span span = first->span;
    span.end = last->span.end;
    g_autofree char *text = sources_span_text(first->kernel->program->sources, span);
    g_strcanon(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    return g_strv_contains((const char *const *)words, word);
}
