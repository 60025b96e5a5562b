#include "engine/diagnose/address.h"

#include <string.h>

#include "engine/diagnose/locate.h"
#include "engine/model/each.h"
#include "engine/source/program.h"

/* One thread of one launch. */
typedef struct {
    const Launch *launch;
    Index3 thread;
    const Index3 *block; /* NULL for any */
    unsigned budget;     /* of nodes still to visit, as locals multiply an expression's size */
} Thread;

/* Bytes from the start of a variable. */
typedef struct {
    gint64 start, end;
} Range;

enum {
    NODE_BUDGET = 512,
    MOST_LAUNCHES = 16, /* that differ */
    WORD_BYTES = 4,     /* the simulator may give a hazard's offset no closer */
};

static bool evaluate(Thread *thread, const Node *node, gint64 *value);
static bool locate(Thread *thread, const Node *lvalue, gint64 *offset);

/* Arithmetic that wraps is not followed. */
static bool fits(const Type *type, gint64 value)
{
    if (type->kind == TYPE_POINTER)
        return ABS(value) <= G_MAXINT32;
    if (!type_is_integer(type) || type->size == 0)
        return false;
    const gint64 limit = type->kind == TYPE_BOOL ? 2 : (gint64)1 << (8 * MIN(type->size, 4) - 1);
    return value < limit && value >= (type->kind == TYPE_SIGNED ? -limit : 0);
}

static unsigned along(Index3 index, unsigned axis)
{
    return axis == 0 ? index.x : axis == 1 ? index.y : index.z;
}

static bool evaluate_builtin(const Thread *thread, const Node *node, gint64 *value)
{
    const Index3 indexes[] = {
        [BUILTIN_THREAD_INDEX] = thread->thread,
        [BUILTIN_BLOCK_INDEX] = thread->block != NULL ? *thread->block : (Index3){0},
        [BUILTIN_BLOCK_SIZE] = thread->launch->block,
        [BUILTIN_GRID_SIZE] = thread->launch->grid,
    };
    *value = along(indexes[node->builtin], node->axis);
    return node->axis != AXIS_ALL &&
           (node->builtin != BUILTIN_BLOCK_INDEX || thread->block != NULL ||
            along(thread->launch->grid, node->axis) == 1);
}

static bool evaluate_local(Thread *thread, const Variable *local, gint64 *value)
{
    if (local->storage != STORAGE_LOCAL || !variable_is_fixed(local))
        return false;
    if (local->parameter < 0)
        return local->initialiser != NULL && evaluate(thread, local->initialiser, value);
    *value = 0;
    if (local->type->kind == TYPE_POINTER)
        return true;
    if ((unsigned)local->parameter >= thread->launch->argument_count)
        return false;
    *value = (gint64)thread->launch->arguments[local->parameter];
    return true;
}

static gint64 stride_of(const Node *pointer)
{
    return pointer->type->element != NULL ? pointer->type->element->size : 0;
}

static bool evaluate_binary(Thread *thread, const Node *node, gint64 *value)
{
    const Node *left = node_child(node, 0), *right = node_child(node, 1);
    gint64 a, b;
    if (!evaluate(thread, left, &a) || !evaluate(thread, right, &b))
        return false;
    if (node->type->kind == TYPE_POINTER) {
        *(type_is_integer(left->type) ? &a : &b) *= stride_of(node);
        if (stride_of(node) == 0)
            return false;
    } else if (!fits(node->type, a) || !fits(node->type, b) || !type_is_integer(left->type)) {
        return false;
    }
    switch (node->op) {
    case OP_ADD:
    case OP_SUBTRACT:
        *value = node->op == OP_ADD ? a + b : a - b;
        return true;
    case OP_MULTIPLY:
        *value = a * b;
        return true;
    case OP_DIVIDE:
    case OP_REMAINDER:
        *value = b == 0 ? 0 : node->op == OP_DIVIDE ? a / b : a % b;
        return b != 0;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        if (a < 0 || b < 0 || b > 31)
            return false;
        *value = node->op == OP_SHIFT_LEFT ? a << b : a >> b;
        return true;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        *value = node->op == OP_AND ? a & b : node->op == OP_OR ? a | b : a ^ b;
        return true;
    default:
        return false;
    }
}

static bool evaluate_node(Thread *thread, const Node *node, gint64 *value)
{
    *value = node->constant;
    if (node->is_constant)
        return true;
    switch (node->kind) {
    case NODE_BUILTIN:
        return evaluate_builtin(thread, node, value);
    case NODE_NAME:
        return evaluate_local(thread, node->variable, value);
    case NODE_BINARY:
        return evaluate_binary(thread, node, value);
    case NODE_UNARY:
        return node->op == OP_ADDRESS && node_child(node, 0)->kind != NODE_MEMBER &&
               locate(thread, node_child(node, 0), value);
    case NODE_CAST:
        return node->children->len == 1 && !node->type->is_reference &&
               type_is_integer(node->type) == type_is_integer(node_child(node, 0)->type) &&
               evaluate(thread, node_child(node, 0), value);
    case NODE_CALL:
        return node->call == CALL_USER && node_only_result(node) != NULL &&
               evaluate(thread, node_only_result(node), value);
    default:
        return false;
    }
}

/* An integer; or for a pointer or an array, its offset in bytes. */
static bool evaluate(Thread *thread, const Node *node, gint64 *value)
{
    if (thread->budget == 0)
        return false;
    thread->budget--;
    if (node->type->kind == TYPE_ARRAY)
        return locate(thread, node, value);
    return evaluate_node(thread, node, value) && fits(node->type, *value);
}

static bool locate(Thread *thread, const Node *lvalue, gint64 *offset)
{
    const Node *base = node_child(lvalue, 0);
    gint64 index;
    if (lvalue->kind == NODE_UNARY && lvalue->op == OP_DEREFERENCE)
        return evaluate(thread, base, offset);
    if (lvalue->kind == NODE_NAME) {
        const Variable *variable = lvalue->variable;
        *offset = 0;
        if (variable->type->is_reference)
            return variable->initialiser != NULL && locate(thread, variable->initialiser, offset);
        return variable_is_memory(variable);
    }
    if (lvalue->kind != NODE_INDEX || stride_of(base) == 0 || !evaluate(thread, base, offset) ||
        !evaluate(thread, node_child(lvalue, 1), &index))
        return false;
    *offset += index * stride_of(base);
    return ABS(*offset) <= G_MAXINT32;
}

/* The tree has no offsets of fields, so a field stands for its whole struct. */
static bool find_range(Thread thread, const Access *access, Range *range)
{
    const Node *node = access->node;
    bool is_pointer = access->kind == ACCESS_ATOMIC && node->type->kind == TYPE_POINTER;
    for (; node->kind == NODE_MEMBER && !is_pointer; node = node_child(node, 0))
        is_pointer = node->arrow;
    thread.budget = NODE_BUDGET;
    const gint64 size = is_pointer ? stride_of(node) : node->type->size;
    if (access->in_library || access->uncertain || size == 0 ||
        !(is_pointer ? evaluate : locate)(&thread, node, &range->start))
        return false;
    range->end = range->start + size;
    return true;
}

static bool overlap(Range a, Range b)
{
    return a.start < b.end && b.start < a.end;
}

static bool is_launch_of(const Launch *launch, const Kernel *kernel)
{
    return launch->kernel != NULL && locate_is_named(kernel, launch->kernel);
}

/* A launch gives the kernel's name alone, which instantiations and overloads share. */
static bool has_namesake(const Kernel *kernel)
{
    FOR_EACH (const Kernel, other, kernel->program->kernels)
        if (other != kernel && other->name == kernel->name)
            return true;
    return false;
}

static bool may_be_common_in(const Launch *launch, const Access *a, const Access *b)
{
    const Index3 size = launch->block;
    const unsigned count = size.x * size.y * size.z;
    g_autofree Range *firsts = g_new(Range, count), *seconds = g_new(Range, count);
    for (unsigned rank = 0; rank < count; rank++) {
        const Index3 index = {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
        const Thread thread = {.launch = launch, .thread = index};
        if (!find_range(thread, a, &firsts[rank]) || !find_range(thread, b, &seconds[rank]))
            return true;
        for (unsigned other = 0; other < rank; other++)
            if (overlap(firsts[rank], seconds[other]) || overlap(firsts[other], seconds[rank]))
                return true;
    }
    return count == 0;
}

static gboolean are_alike(const void *left, const void *right)
{
    const Launch *a = left, *b = right;
    return memcmp(&a->grid, &b->grid, sizeof a->grid) == 0 &&
           memcmp(&a->block, &b->block, sizeof a->block) == 0 &&
           memcmp(a->arguments, b->arguments, sizeof a->arguments) == 0;
}

bool address_may_be_common(const Outcome *outcome, const Access *a, const Access *b)
{
    const Kernel *kernel = a->node->kernel;
    if (a->variable != b->variable || has_namesake(kernel))
        return true;
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    FOR_EACH_VALUE (Launch, launch, outcome->launches) {
        if (!is_launch_of(launch, kernel) ||
            g_ptr_array_find_with_equal_func(tried, launch, are_alike, NULL))
            continue;
        if (tried->len == MOST_LAUNCHES || may_be_common_in(launch, a, b))
            return true;
        g_ptr_array_add(tried, launch);
    }
    return tried->len == 0;
}

bool address_may_be_witnessed(const Outcome *outcome, const Hazard *hazard, unsigned side,
                              const Access *access)
{
    const HazardSide *seen = &hazard->sides[side];
    const Variable *variable = access->variable;
    const bool has_same_start =
        hazard->symbol != NULL ? variable->storage != STORAGE_BUFFER
                               : hazard->parameter >= 0 && variable->parameter == hazard->parameter;
    if (!seen->has_thread || hazard->offset < 0 || hazard->launch >= outcome->launches->len ||
        !has_same_start || has_namesake(access->node->kernel))
        return true;
    const Launch *launch = &g_array_index(outcome->launches, Launch, hazard->launch);
    const unsigned size = MAX(MAX(hazard->sides[0].size, hazard->sides[1].size), WORD_BYTES);
    Range range;
    return !is_launch_of(launch, access->node->kernel) ||
           !find_range((Thread){launch, seen->by.thread, &seen->by.block, 0}, access, &range) ||
           overlap(range, (Range){hazard->offset, hazard->offset + size});
}
