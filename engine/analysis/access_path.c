/* A path is built from the variable outwards. An lvalue is traced to an object; a pointer is traced
 * to the object it points to, and arithmetic on it moves the last index. */
#include "engine/analysis/access_path.h"

#include "engine/analysis/definitions.h"
#include "engine/analysis/symbolic/facts.h"
#include "engine/analysis/uniform.h"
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
    g_autoptr(Facts) facts = facts_take(path->access->node->kernel);
    step.addends = g_ptr_array_new();
    step.index = term_number(facts->terms, 0);
    g_array_append_val(path->steps, step);
}

static void step_clear(Selector *step)
{
    g_ptr_array_unref(step->addends);
}

static void add_first_element(Path *path, const Type *sequence)
{
    add_step(path, (Selector){.length = sequence->length, .type = sequence->element});
}

/* NULL if the symbolic execution says nothing. */
static const Term *value_of(const Facts *facts, const Node *node)
{
    if (node->is_constant && node->knob == NULL)
        return term_number(facts->terms, node->constant);
    return facts->execution->jumps_back ? NULL
                                        : g_hash_table_lookup(facts->execution->values, node);
}

static void add_to_index(Selector *step, const Node *offset)
{
    g_autoptr(Facts) facts = facts_take(offset->kernel);
    const Term *value = value_of(facts, offset);
    if (value != NULL && value->kind == TERM_NUMBER && !node_has_effects(offset))
        step->constant += value->number;
    else
        g_ptr_array_add(step->addends, (void *)offset);
    step->index = value != NULL && step->index != NULL
                      ? term_binary(facts->terms, OP_ADD, step->index, value)
                      : NULL;
}

static void shift(Path *path, const Node *offset)
{
    const unsigned depth = path->steps->len;
    if (offset->is_constant && offset->constant == 0 && offset->knob == NULL)
        return;
    if (depth == 0 || path_step(path, depth - 1)->member != NULL) {
        path->lost = true;
        return;
    }
    add_to_index(path_step(path, depth - 1), offset);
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

static void trace_pointer_name(Path *path, const Node *name)
{
    const Variable *pointer = name->variable;
    if (pointer->storage == STORAGE_LOCAL && !variable_is_fixed(pointer))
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
    g_array_set_clear_func(path->steps, (GDestroyNotify)step_clear);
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

const Mention *path_mention(const Path *path, unsigned depth, const Node *frame)
{
    const Mention *found = NULL;
    FOR_EACH_VALUE (const Mention, mention, path->mentions)
        if (mention->depth == depth && !mention->shifted && node_frame(mention->node) == frame)
            found = mention;
    return found;
}

bool path_is_indexed(const Path *path, unsigned from, unsigned to)
{
    for (unsigned i = from; i < to; i++)
        if (path_step(path, i)->addends->len > 0)
            return true;
    return false;
}

/* Comparing */

/* Two sums are apart if they differ by a number. */
static PathOverlap compare_sums(const Kernel *kernel, const Term *a, const Term *b)
{
    if (a == NULL || b == NULL || a == b)
        return a != NULL && b != NULL ? PATHS_SAME : PATHS_MAY_MEET;
    g_autoptr(Facts) facts = facts_take(kernel);
    g_autoptr(GPtrArray) first = term_addends(facts->terms, a);
    g_autoptr(GPtrArray) second = term_addends(facts->terms, b);
    gint64 distance = 0;
    FOR_EACH (const Term, addend, first)
        if (addend->kind == TERM_NUMBER)
            distance += addend->number;
        else if (!g_ptr_array_remove(second, (void *)addend))
            return PATHS_MAY_MEET;
    FOR_EACH (const Term, addend, second) {
        if (addend->kind != TERM_NUMBER)
            return PATHS_MAY_MEET;
        distance -= addend->number;
    }
    return distance == 0 ? PATHS_SAME : PATHS_APART;
}

/* Each load from memory that the kernel stores to is a term of its own, so the text must tell. */
static bool is_repeated(const Node *a, const Node *b)
{
    const Node *first = a->id < b->id ? a : b, *second = a->id < b->id ? b : a;
    return node_equivalent(a, b) && !node_has_effects(a) &&
           (a == b || !definitions_may_intervene(first, first->id, node_horizon(first, second)));
}

static PathOverlap compare_indexes(const Selector *a, const Selector *b)
{
    if (a->addends->len == 0 && b->addends->len == 0)
        return a->constant == b->constant ? PATHS_SAME : PATHS_APART;
    const Node *any = (a->addends->len > 0 ? a : b)->addends->pdata[0];
    const PathOverlap overlap = a == b ? PATHS_SAME : compare_sums(any->kernel, a->index, b->index);
    if (overlap != PATHS_MAY_MEET || a->addends->len != b->addends->len)
        return overlap;
    for (unsigned i = 0; i < a->addends->len; i++)
        if (!is_repeated(a->addends->pdata[i], b->addends->pdata[i]))
            return PATHS_MAY_MEET;
    return a->constant == b->constant ? PATHS_SAME : PATHS_APART;
}

bool step_fixes(const Selector *step, const Node *expression)
{
    g_autoptr(Facts) facts = facts_take(expression->kernel);
    return step->addends->len > 0 && type_is_integer(expression->type) &&
           (compare_sums(expression->kernel, step->index, value_of(facts, expression)) !=
                PATHS_MAY_MEET ||
            (step->addends->len == 1 && is_repeated(step->addends->pdata[0], expression)));
}

PathOverlap step_overlap(const Selector *a, const Selector *b)
{
    if (a->member == NULL && b->member == NULL)
        return compare_indexes(a, b);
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
    FOR_EACH (const Node, addend, step->addends)
        if (!uniform_value(addend, SCOPE_BLOCK))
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
