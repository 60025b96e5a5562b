/* A read beside a counter's increment may be meant to see the value that this thread changes, or
 * the total once all have. It is taken for the first only if it picks a slot, or comes just before.
 */
#include "engine/diagnose/ticket.h"

#include "engine/analysis/update/update.h"
#include "engine/model/each.h"

static bool counts_blocks(const Node *test)
{
    FOR_EACH_NODE (node, test)
        if (node->kind == NODE_BUILTIN && node->builtin == BUILTIN_GRID_SIZE)
            return true;
    return false;
}

static bool is_stored_to(const Node *element)
{
    const Node *parent = element->parent;
    if (element != node_child(parent, 0))
        return false;
    return parent->kind == NODE_MEMBER || parent->kind == NODE_INDEX ? is_stored_to(parent)
                                                                     : parent->kind == NODE_ASSIGN;
}

/* Whether the value picks the slot to fill, or the one to empty if the counter `falls`; or tells
 * the last block from the others. */
static bool is_ticket(const Node *value, bool falls)
{
    const Node *parent = value->parent;
    switch (parent->kind) {
    case NODE_INDEX:
        return value == node_child(parent, 1) && (falls || is_stored_to(parent));
    case NODE_VARIABLE:
        FOR_EACH (const Access, use, parent->variable->accesses)
            if (use->kind == ACCESS_READ && is_ticket(use->node, falls))
                return true;
        return false;
    case NODE_BINARY:
        if (parent->op == OP_EQUAL)
            return counts_blocks(parent);
        return (parent->op <= OP_MULTIPLY || parent->op == OP_REMAINDER) &&
               is_ticket(parent, falls);
    default:
        return parent->kind == NODE_CAST && is_ticket(parent, falls);
    }
}

static bool is_counter(const Update *update)
{
    const TypeKind kind = update_element_type(update->write)->kind;
    const Node *value = node_child(update->write->operation, 1);
    const bool wraps = value != NULL && value->kind == NODE_BINARY &&
                       (value->op == OP_REMAINDER || value->op == OP_AND);
    return (update->family == FAMILY_SUM || wraps) && update->guard == NULL &&
           (kind == TYPE_SIGNED || kind == TYPE_UNSIGNED || kind == TYPE_FLOAT);
}

/* The read stands in the increment's own block, so the same threads run both. */
static bool reads_counter(const Update *update, const Access *read, bool follows_ticket)
{
    const Node *increment = node_statement(update->write->operation);
    if (increment->parent->kind != NODE_BLOCK || !node_contains(increment->parent, read->node) ||
        node_frame(read->node) != node_frame(increment))
        return false;
    const Node *holder = node_child_towards(increment->parent, read->node);
    const bool waits =
        node_is_loop(node_statement(read->node)) && node_statement(read->node)->kind != NODE_FOR;
    const GArray *terms = update->terms;
    const bool ticket =
        is_ticket(read->node, terms->len == 1 && g_array_index(terms, UpdateTerm, 0).subtracted);
    if (waits || (read->node->id > increment->id && !ticket))
        return false;
    return ticket || follows_ticket ||
           (holder == node_statement(read->node) && trace_always_runs(read->node));
}

static bool other_store_between(const Access *read, const Access *write)
{
    const unsigned a = read->node->id, b = write->node->id;
    FOR_EACH (const Access, other, write->variable->accesses)
        if (other != write && other->kind != ACCESS_READ && update_same_element(other, write) &&
            (other->operation == read->operation ||
             (other->node->id > MIN(a, b) && other->node->id < MAX(a, b))))
            return true;
    return false;
}

/* A read that another update's rule has a claim on is not this one's. */
static bool is_free(const Access *read, const Access *write)
{
    FOR_EACH (const Access, other, write->variable->accesses) {
        g_autoptr(Update) update = other != write ? update_of(other) : NULL;
        if (update != NULL && g_ptr_array_find(update->reads, read, NULL))
            return false;
    }
    return !other_store_between(read, write);
}

bool ticket_is_taken_by(const Update *update, const Access *read, bool follows_ticket)
{
    return is_counter(update) && reads_counter(update, read, follows_ticket) &&
           is_free(read, update->write);
}
