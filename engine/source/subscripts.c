#include "engine/source/subscripts.h"

static Subscripts of_lvalue(const Node *lvalue, unsigned width);

static Subscripts with_dimension(Subscripts place, const Type *holder, Linear index)
{
    if (place.count == MOST_DIMENSIONS || holder->element == NULL)
        return (Subscripts){.lost = true};
    place.stride[place.count] = holder->element->size;
    place.index[place.count++] = index;
    return place;
}

static Subscripts moved(Subscripts place, const Node *offset, gint64 sign, unsigned width)
{
    if (!place.lost) {
        Linear by = linear_of(offset, width);
        place.index[place.count - 1] = linear_add(place.index[place.count - 1], &by, sign);
    }
    return place;
}

static bool is_address(const Node *node)
{
    return node->type->kind == TYPE_POINTER || node->type->kind == TYPE_ARRAY;
}

/* Unless lost, the result has a dimension for the pointer to move along. */
static Subscripts of_pointee(const Node *pointer, unsigned width)
{
    if (pointer->type->kind == TYPE_ARRAY)
        return with_dimension(of_lvalue(pointer, width), pointer->type, (Linear){0});
    const Node *first = node_child(pointer, 0);
    if (pointer->kind == NODE_NAME && pointer->variable->initialiser != NULL &&
        variable_is_fixed(pointer->variable))
        return of_pointee(pointer->variable->initialiser, width);
    if (pointer->kind == NODE_UNARY && pointer->op == OP_ADDRESS && first->kind == NODE_INDEX)
        return of_lvalue(first, width);
    if (pointer->kind == NODE_BINARY && (pointer->op == OP_ADD || pointer->op == OP_SUBTRACT)) {
        unsigned offset = is_address(first);
        return moved(of_pointee(node_child(pointer, !offset), width), node_child(pointer, offset),
                     pointer->op == OP_ADD ? 1 : -1, width);
    }
    if (pointer->kind == NODE_CAST && first != NULL && is_address(first) && is_address(pointer) &&
        first->type->element->size == pointer->type->element->size)
        return of_pointee(first, width);
    return with_dimension((Subscripts){0}, pointer->type, linear_atom(pointer));
}

static Subscripts of_lvalue(const Node *lvalue, unsigned width)
{
    const Node *base = node_child(lvalue, 0);
    if (lvalue->kind == NODE_INDEX)
        return moved(of_pointee(base, width), node_child(lvalue, 1), 1, width);
    if (lvalue->kind == NODE_MEMBER)
        return lvalue->arrow ? of_pointee(base, width) : of_lvalue(base, width);
    if (lvalue->kind == NODE_UNARY && lvalue->op == OP_DEREFERENCE)
        return of_pointee(base, width);
    if (lvalue->kind != NODE_NAME)
        return (Subscripts){.lost = true};
    const Variable *variable = lvalue->variable;
    if (variable->type->is_reference && variable->initialiser != NULL)
        return of_lvalue(variable->initialiser, width);
    return (Subscripts){0};
}

/* What a library's object was made to work on, as in `WarpScan(storage[warp])`; or NULL. */
static const Node *storage_of(const Node *object)
{
    if (object->kind == NODE_NAME && object->variable->storage == STORAGE_LOCAL &&
        !object->variable->type->is_reference && object->variable->initialiser != NULL)
        object = object->variable->initialiser;
    if (object->kind == NODE_CAST && object->children->len == 1)
        object = node_child(object, 0);
    const bool is_made =
        object->kind == NODE_CALL && object->call == CALL_PURE && object->children->len == 1;
    const Node *storage = is_made ? node_child(object, 0) : NULL;
    return storage != NULL && storage->type->kind == TYPE_RECORD &&
                   g_str_has_suffix(storage->type->name, "::TempStorage")
               ? storage
               : NULL;
}

Subscripts subscripts_of(const Access *access, unsigned width)
{
    if (access->in_library && storage_of(access->node) != NULL)
        return of_lvalue(storage_of(access->node), width);
    if (access->operation->kind != NODE_CALL || !is_address(access->node))
        return of_lvalue(access->node, width);
    Subscripts place = of_pointee(access->node, width);
    if (access->in_library && !place.lost)
        place.index[place.count - 1].lost = true;
    return place;
}

unsigned subscripts_comparable(const Subscripts *a, const Subscripts *b)
{
    unsigned count = 0;
    while (!a->lost && !b->lost && count < MIN(a->count, b->count) &&
           a->stride[count] == b->stride[count])
        count++;
    return count;
}
