/* A path is built from the variable outwards. An lvalue is traced to an object; a pointer is traced
 * to the object it points to, and arithmetic on it moves the last index. */
#include "engine/repair/cache/path.h"

#include "engine/analysis/uniform.h"
#include "engine/analysis/update.h"
#include "engine/model/each.h"

static void trace_object(Path *path, const Node *node);
static void trace_pointer(Path *path, const Node *node);

static void add_mention(Path *path, const Node *node, bool is_pointer)
{
    const Mention mention = {node, path->steps->len, is_pointer, false};
    g_array_append_val(path->mentions, mention);
}

static void add_step(Path *path, Selector step)
{
    g_array_append_val(path->steps, step);
}

static void add_first_element(Path *path, const Type *sequence)
{
    add_step(path, (Selector){.length = sequence->length, .type = sequence->element});
}

static void add_terms(Path *path, Selector *step, const Node *index)
{
    const Node *value = index->is_constant ? index : node_resolve(index);
    const bool sums = value->kind == NODE_BINARY && step->term_count + 2 < SELECTOR_TERMS;
    if (value->is_constant) {
        step->constant += value->constant;
    } else if (sums && value->op == OP_ADD) {
        add_terms(path, step, node_child(value, 0));
        add_terms(path, step, node_child(value, 1));
    } else if (sums && value->op == OP_SUBTRACT && node_child(value, 1)->is_constant) {
        add_terms(path, step, node_child(value, 0));
        step->constant -= node_child(value, 1)->constant;
    } else if (step->term_count < SELECTOR_TERMS) {
        step->terms[step->term_count++] = index;
    } else {
        path->lost = true;
    }
}

static void shift(Path *path, const Node *offset)
{
    const unsigned depth = path->steps->len;
    if (offset->is_constant && offset->constant == 0)
        return;
    if (depth == 0 || path_step(path, depth - 1)->member != NULL) {
        path->lost = true;
        return;
    }
    add_terms(path, path_step(path, depth - 1), offset);
    FOR_EACH_VALUE (Mention, mention, path->mentions)
        mention->shifted |= mention->depth == depth;
}

static void trace_cast(Path *path, const Node *cast)
{
    const Node *operand = node_child(cast, 0);
    trace_pointer(path, operand);
    const Type *element = cast->type->element;
    g_assert(element != NULL);
    if (path->lost || operand->type->element->name == element->name)
        return;
    add_step(path, (Selector){.member = element->name, .is_cast = true, .type = cast->type});
    add_first_element(path, cast->type);
}

/* Whether a pointer or reference was set from variables that have changed before its use. */
static bool is_outdated(const Node *name)
{
    const Node *target = name->variable->initialiser;
    return target != NULL && !node_has_effects(target) && !update_keeps_value(target, name);
}

static void trace_pointer_name(Path *path, const Node *name)
{
    const Variable *pointer = name->variable;
    if (pointer->storage == STORAGE_LOCAL && (!variable_is_fixed(pointer) || is_outdated(name)))
        path->lost = true;
    else if (pointer->storage == STORAGE_LOCAL && pointer->initialiser != NULL)
        trace_pointer(path, pointer->initialiser);
    else
        add_first_element(path, name->type);
}

static void trace_pointer(Path *path, const Node *node)
{
    if (node->type->kind != TYPE_POINTER) {
        trace_object(path, node); /* an array, or the object behind `this` */
        if (node->type->kind == TYPE_ARRAY)
            add_first_element(path, node->type);
        return;
    }
    if (node->kind == NODE_UNARY && node->op == OP_ADDRESS) {
        trace_object(path, node_child(node, 0));
        return;
    }
    if (node->kind == NODE_NAME && node->variable->type->is_reference &&
        node->variable->type->kind == TYPE_RECORD) {
        trace_object(path, node);
        return;
    }
    if (node->kind == NODE_NAME) {
        trace_pointer_name(path, node);
    } else if (node->kind == NODE_BINARY && node->op == OP_ADD) {
        const bool reversed = node_child(node, 0)->type->element == NULL;
        trace_pointer(path, node_child(node, reversed));
        shift(path, node_child(node, !reversed));
    } else if (node->kind == NODE_CAST && node_child(node, 0)->type->element != NULL) {
        trace_cast(path, node);
    } else if (node->kind == NODE_MEMBER && path->access->variable->storage == STORAGE_BUFFER) {
        add_first_element(path, node->type);
    } else {
        path->lost = true;
    }
    add_mention(path, node, true);
}

static void trace_object(Path *path, const Node *node)
{
    const Node *base = node_child(node, 0);
    if (node->kind == NODE_NAME) {
        const Variable *variable = node->variable;
        path->lost |= variable->type->is_reference && is_outdated(node);
        if (variable->type->is_reference && variable->initialiser != NULL)
            (variable->initialiser->type->kind == TYPE_POINTER ? trace_pointer : trace_object)(
                path, variable->initialiser);
        else if (variable != path->access->variable) /* another view of extern __shared__ */
            add_step(path,
                     (Selector){.member = variable->name, .is_cast = true, .type = node->type});
    } else if (node->kind == NODE_MEMBER) {
        const Type *record = base->type->element != NULL ? base->type->element : base->type;
        (node->arrow ? trace_pointer : trace_object)(path, base);
        add_step(path,
                 (Selector){.member = node->name, .is_cast = record->is_union, .type = node->type});
    } else if (node->kind == NODE_INDEX) {
        trace_pointer(path, base);
        shift(path, node_child(node, 1));
    } else if (node->kind == NODE_UNARY && node->op == OP_DEREFERENCE) {
        trace_pointer(path, base);
    } else {
        path->lost = true;
    }
    add_mention(path, node, false);
}

Path *path_of(const Access *access)
{
    Path *path = g_new0(Path, 1);
    path->access = access;
    path->steps = g_array_new(FALSE, FALSE, sizeof(Selector));
    path->mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
    path->lost = access->uncertain;
    if (access->node->type->kind == TYPE_POINTER && access->operation->kind == NODE_CALL)
        trace_pointer(path, access->node);
    else
        trace_object(path, access->node);
    if (path->lost)
        g_array_set_size(path->steps, 0);
    return path;
}

void path_free(Path *path)
{
    g_array_unref(path->steps);
    g_array_unref(path->mentions);
    g_free(path);
}

const Type *path_type(const Path *path, unsigned depth)
{
    return depth == 0 ? path->access->variable->type : path_step(path, depth - 1)->type;
}

static bool same_terms(const Selector *a, const Selector *b)
{
    unsigned matched = 0;
    for (unsigned i = 0; i < a->term_count; i++) {
        unsigned j = 0;
        while (j < b->term_count &&
               (matched >> j & 1 || !node_equivalent(a->terms[i], b->terms[j])))
            j++;
        if (j == b->term_count)
            return false;
        matched |= 1U << j;
    }
    return a->term_count == b->term_count;
}

PathOverlap step_overlap(const Selector *a, const Selector *b)
{
    if (a->member == NULL && b->member == NULL && same_terms(a, b))
        return a->constant == b->constant ? PATHS_SAME : PATHS_APART;
    if (a->member == NULL || b->member == NULL)
        return PATHS_MAY_MEET;
    if (a->member == b->member)
        return PATHS_SAME;
    return a->is_cast || b->is_cast ? PATHS_MAY_MEET : PATHS_APART;
}

PathOverlap path_overlap(const Path *a, const Path *b, unsigned depth)
{
    PathOverlap overlap = a->lost || b->lost ? PATHS_MAY_MEET : PATHS_SAME;
    if (a->access->variable != b->access->variable)
        overlap = PATHS_APART;
    depth = MIN(depth, MIN(a->steps->len, b->steps->len));
    for (unsigned i = 0; i < depth && overlap != PATHS_APART; i++) {
        const Selector *first = path_step(a, i), *second = path_step(b, i);
        const PathOverlap here = step_overlap(first, second);
        if (overlap == PATHS_MAY_MEET && (first->is_cast || second->is_cast))
            break;
        overlap = here == PATHS_SAME ? overlap : here;
        if (here == PATHS_MAY_MEET && (first->is_cast || second->is_cast))
            break;
    }
    return overlap;
}

bool step_is_uniform(const Selector *step)
{
    for (unsigned i = 0; i < step->term_count; i++)
        if (!uniform_value(step->terms[i], SCOPE_BLOCK))
            return false;
    return true;
}

bool path_is_uniform(const Path *path, unsigned depth)
{
    for (unsigned i = 0; i < depth; i++)
        if (!step_is_uniform(path_step(path, i)))
            return false;
    return true;
}
