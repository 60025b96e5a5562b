/* A bound is found by adding up the ranges of the atoms, after subtracting up to a few guards: if
 * `t - s + 1 <= 0`, then `t + s` is at most `2 * s - 1`. That is far from a complete solver, and
 * enough for the index arithmetic of reductions, scans and per-warp slices. */
#include "engine/source/linear.h"

#include "engine/model/each.h"
#include "engine/source/flow.h"
#include "engine/source/group.h"
#include "engine/source/uniform.h"

enum {
    GUARDS_PER_BOUND = 3,
    MOST_GUARDS = 24,
    MOST_THREADS = 1024,
};

typedef struct {
    gint64 low, high;
} Range;

static bool same_atom(const Term *a, const Term *b)
{
    return a->kind == b->kind && a->other == b->other &&
           (a->node == b->node || node_equivalent(a->node, b->node));
}

static bool is_modest(gint64 number)
{
    return number > -LINEAR_UNBOUNDED && number < LINEAR_UNBOUNDED;
}

static void add_term(Linear *sum, Term term)
{
    unsigned at = 0;
    while (at < sum->count && !same_atom(&sum->terms[at], &term))
        at++;
    if (at < sum->count) {
        term.factor += sum->terms[at].factor;
        sum->terms[at] = sum->terms[--sum->count];
    }
    if (sum->count == LINEAR_TERMS || !is_modest(term.factor))
        sum->lost = true;
    else if (term.factor != 0)
        sum->terms[sum->count++] = term;
}

Linear linear_add(Linear a, const Linear *b, gint64 factor)
{
    if (a.lost || b->lost || !is_modest(factor) || !is_modest(a.constant) ||
        !is_modest(b->constant))
        return (Linear){.lost = true};
    a.constant += factor * b->constant;
    for (unsigned i = 0; i < b->count; i++) {
        Term term = b->terms[i];
        term.factor *= factor;
        add_term(&a, term);
    }
    return a;
}

gint64 linear_factor(const Linear *sum, const Term *atom)
{
    for (unsigned i = 0; i < sum->count; i++)
        if (same_atom(&sum->terms[i], atom))
            return sum->terms[i].factor;
    return 0;
}

bool linear_is_constant(const Linear *sum)
{
    return !sum->lost && sum->count == 0;
}

bool linear_is_zero(const Linear *sum)
{
    return linear_is_constant(sum) && sum->constant == 0;
}

bool term_varies_by_thread(const Term *term)
{
    return term->kind != ATOM_VALUE || uniform_value_width(term->node, NULL) < WIDTH_BLOCK;
}

bool term_is_rank(const Term *term)
{
    return term->kind == ATOM_LANE ||
           (term->kind == ATOM_VALUE && term->node->kind == NODE_BUILTIN &&
            term->node->builtin == BUILTIN_THREAD_INDEX);
}

static Linear single(AtomKind kind, const Node *node, gint64 factor)
{
    return (Linear){.count = 1, .terms = {{kind, node, false, factor}}};
}

Linear linear_atom(const Node *node)
{
    return single(ATOM_VALUE, node, 1);
}

Linear linear_term(const Term *term)
{
    return (Linear){.count = 1, .terms = {*term}};
}

Linear linear_rank(unsigned width)
{
    Linear rank = single(ATOM_LANE, NULL, 1);
    if (width < WIDTH_BLOCK)
        add_term(&rank, (Term){ATOM_GROUP, NULL, false, width});
    return rank;
}

static Linear of_group_call(const Node *call, unsigned width)
{
    unsigned asked = group_call_width(call);
    bool is_size = g_str_equal(call->name, "size") || g_str_equal(call->name, "num_threads");
    if (is_size && asked != 0 && asked <= WIDTH_WARP)
        return (Linear){.constant = asked};
    if (asked == width && g_str_equal(call->name, "thread_rank"))
        return single(ATOM_LANE, NULL, 1);
    if (asked == width && g_str_equal(call->name, "meta_group_rank"))
        return single(ATOM_GROUP, NULL, 1);
    return linear_atom(call);
}

/* The ways to take a rank apart. */
static Linear of_rank_part(const Node *node, gint64 by, gint64 width)
{
    if ((node->op == OP_DIVIDE && by == width) ||
        (node->op == OP_SHIFT_RIGHT && by == g_bit_nth_lsf(width, -1)))
        return single(ATOM_GROUP, NULL, 1);
    if ((node->op == OP_REMAINDER && by == width) || (node->op == OP_AND && by == width - 1))
        return single(ATOM_LANE, NULL, 1);
    if (node->op == OP_AND && (guint32)by == (guint32)-width)
        return single(ATOM_GROUP, NULL, width);
    return linear_atom(node);
}

static Linear of_binary(const Node *node, unsigned width)
{
    Linear left = linear_of(node_child(node, 0), width);
    Linear right = linear_of(node_child(node, 1), width);
    if (node->op == OP_ADD || node->op == OP_SUBTRACT)
        return linear_add(left, &right, node->op == OP_ADD ? 1 : -1);
    if (node->op == OP_MULTIPLY && linear_is_constant(&left))
        return linear_add((Linear){0}, &right, left.constant);
    if (node->op == OP_XOR && width < WIDTH_BLOCK && group_is_thread_rank(node_child(node, 0)) &&
        linear_lowest(&right, NULL, width) >= 0 && linear_highest(&right, NULL, width) < width) {
        Linear partner = single(ATOM_PARTNER, node, 1);
        add_term(&partner, (Term){ATOM_GROUP, NULL, false, width});
        return partner;
    }
    if (!linear_is_constant(&right))
        return linear_atom(node);
    gint64 by = right.constant;
    if (node->op == OP_MULTIPLY)
        return linear_add((Linear){0}, &left, by);
    if (node->op == OP_SHIFT_LEFT && by >= 0 && by < 31)
        return linear_add((Linear){0}, &left, (gint64)1 << by);
    if (node->op == OP_DIVIDE && linear_is_constant(&left) && by > 0)
        return (Linear){.constant = left.constant / by};
    if (width < WIDTH_BLOCK && group_is_thread_rank(node_child(node, 0)))
        return of_rank_part(node, by, width);
    const Linear part = of_rank_part(node, by, width);
    const bool is_lane = width < WIDTH_BLOCK && part.terms[0].kind == ATOM_LANE;
    return is_lane && group_is_grid_rank(node_child(node, 0)) ? part : linear_atom(node);
}

Linear linear_of(const Node *expression, unsigned width)
{
    const Node *node = expression->is_constant ? expression : node_resolve(expression);
    if (node->is_constant)
        return (Linear){.constant = node->constant};
    if (group_is_thread_rank(node))
        return linear_rank(width);
    if (node->kind == NODE_BUILTIN && node->builtin == BUILTIN_THREAD_INDEX &&
        width == WIDTH_WARP && group_rows_are_warps(node->kernel))
        return single(node->axis == 0 ? ATOM_LANE : ATOM_GROUP, NULL, 1);
    if (node->kind == NODE_BINARY)
        return of_binary(node, width);
    if (node->kind == NODE_CALL && node->call == CALL_GROUP)
        return of_group_call(node, width);
    if (node->kind == NODE_UNARY && node->op == OP_NEGATE) {
        Linear operand = linear_of(node_child(node, 0), width);
        return linear_add((Linear){0}, &operand, -1);
    }
    Linear steps = {0};
    const Node *start = node_resolve_steps(node, &steps.constant);
    return start != NULL ? linear_add(linear_of(start, width), &steps, 1) : linear_atom(node);
}

bool linear_is_shifted_rank(const Node *expression)
{
    Linear sum = linear_of(expression, WIDTH_BLOCK);
    for (const Term *term = sum.terms; term < sum.terms + sum.count; term++)
        if (term->kind == ATOM_VALUE && !uniform_value(term->node, SCOPE_BLOCK))
            return false;
    return !sum.lost && linear_factor(&sum, &(Term){.kind = ATOM_LANE}) == 1;
}

bool linear_changes(const Node *expression, unsigned from, unsigned to)
{
    FOR_EACH_NODE (name, expression) {
        if (name->kind != NODE_NAME || name->variable->storage != STORAGE_LOCAL)
            continue;
        if (name->variable->escapes && !name->variable->type->is_const &&
            type_is_integer(name->type))
            return true;
        FOR_EACH (const Access, access, name->variable->accesses)
            if (access->kind != ACCESS_READ && access->operation->id >= from &&
                access->operation->id < to && !node_contains(expression, access->operation))
                return true;
        const Node *start = name->variable->initialiser;
        if (start != NULL && start->id >= from && node_end_id(start) <= expression->id &&
            linear_changes(start, from, to))
            return true;
    }
    return false;
}

bool linear_follows_counter(const Node *expression, const Node *loop)
{
    FOR_EACH_NODE (name, expression) {
        if (node_ranges(loop, name))
            return true;
        if (name->kind != NODE_NAME || name->variable->storage != STORAGE_LOCAL)
            continue;
        const Node *start = name->variable->initialiser;
        bool is_fresh = start != NULL && node_contains(loop->body, start);
        if (is_fresh && node_end_id(start) <= expression->id && linear_follows_counter(start, loop))
            return true;
        FOR_EACH (const Access, store, name->variable->accesses)
            if (!is_fresh && store->kind != ACCESS_READ && node_contains(loop, store->operation))
                return true;
    }
    return false;
}

/* Guards. */

/* Whether the comparison is unsigned, and its upper side falls below 0 in some threads. */
static bool may_wrap(const Node *low, const Node *high, const Linear *above, unsigned width)
{
    const bool is_unsigned = low->type->kind == TYPE_UNSIGNED || high->type->kind == TYPE_UNSIGNED;
    return is_unsigned && linear_factor(above, &(Term){.kind = ATOM_LANE}) != 0 &&
           linear_lowest(above, NULL, width) < 0 && is_modest(linear_lowest(above, NULL, width));
}

/* Records `low + slack <= high`. */
static void add_order(GArray *guards, const Node *low, const Node *high, int slack, unsigned width)
{
    Linear above = linear_of(high, width);
    Linear guard = linear_add(linear_of(low, width), &above, -1);
    guard.constant += slack;
    if (type_is_integer(low->type) && type_is_integer(high->type) && !guard.lost &&
        guards->len < MOST_GUARDS && !may_wrap(low, high, &above, width))
        g_array_append_val(guards, guard);
}

static void add_condition(GArray *guards, const Node *condition, bool truth, unsigned width)
{
    const Node *test = node_resolve(condition);
    const Node *left = node_child(test, 0), *right = node_child(test, 1);
    Operator op = test->kind == NODE_BINARY || test->kind == NODE_UNARY ? test->op : OP_NONE;
    if (op == OP_NOT) {
        add_condition(guards, left, !truth, width);
    } else if (op == (truth ? OP_LOGICAL_AND : OP_LOGICAL_OR)) {
        add_condition(guards, left, truth, width);
        add_condition(guards, right, truth, width);
    } else if (op == (truth ? OP_EQUAL : OP_NOT_EQUAL)) {
        add_order(guards, left, right, 0, width);
        add_order(guards, right, left, 0, width);
    } else if (op >= OP_LESS && op <= OP_GREATER_EQUAL) {
        bool rises = (op == OP_LESS || op == OP_LESS_EQUAL) == truth;
        bool strict = (op == OP_LESS || op == OP_GREATER) == truth;
        add_order(guards, rises ? left : right, rises ? right : left, strict, width);
    }
}

static void add_test(GArray *guards, const Node *branch, bool truth, const Node *use,
                     unsigned width)
{
    const Node *test = branch->condition;
    unsigned from = branch->kind == NODE_FOR ? branch->body->id : node_end_id(test);
    if (!linear_changes(test, from, node_horizon(test, use)))
        add_condition(guards, test, truth, width);
}

static bool always_jumps(const Node *statement)
{
    const Node *jump = flow_final_jump(statement);
    return jump != NULL && jump->kind != NODE_GOTO;
}

/* Whether a thread can get to `part` by a label, without passing the earlier statement `exit`. */
static bool is_bypassed(const Node *exit, const Node *part)
{
    for (unsigned i = node_position(exit) + 1; i <= node_position(part); i++)
        if (node_child(part->parent, i)->kind == NODE_LABEL)
            return true;
    return false;
}

GArray *linear_guards(const Node *node, unsigned width)
{
    GArray *guards = g_array_new(false, false, sizeof(Linear));
    for (const Node *part = node; part->parent != NULL; part = part->parent) {
        const Node *parent = part->parent;
        bool is_arm = part == parent->body || part == parent->otherwise;
        if (is_arm && parent->condition != NULL && parent->kind != NODE_DO &&
            parent->kind != NODE_SWITCH)
            add_test(guards, parent, part == parent->body, node, width);
        if (parent->kind != NODE_BLOCK)
            continue;
        FOR_EACH (const Node, exit, parent->children)
            if (exit->id < part->id && exit->kind == NODE_IF && always_jumps(exit->body) &&
                !is_bypassed(exit, part))
                add_test(guards, exit, false, node, width);
    }
    return guards;
}

/* Bounds. */

static const Range anything = {-LINEAR_UNBOUNDED, LINEAR_UNBOUNDED};

/* 1 if the store can only raise a value that is not negative, -1 if it can only lower it. */
static int store_direction(const Node *store)
{
    const Node *by = node_child(store, 1);
    bool by_count = store->kind == NODE_INCREMENT ||
                    (store->kind == NODE_ASSIGN &&
                     (by->is_constant ? by->constant > 0 : by->type->kind == TYPE_UNSIGNED));
    if (by_count && (store->op == OP_ADD || store->op == OP_MULTIPLY || store->op == OP_SHIFT_LEFT))
        return 1;
    if (by_count &&
        (store->op == OP_SUBTRACT || store->op == OP_DIVIDE || store->op == OP_SHIFT_RIGHT))
        return -1;
    return 0;
}

/* A counter that starts at a constant and moves one way. */
static Range counter_range(const Variable *counter, unsigned width)
{
    if (counter->storage != STORAGE_LOCAL || counter->initialiser == NULL || counter->escapes ||
        counter->type->is_reference)
        return anything;
    Linear start = linear_of(counter->initialiser, width);
    if (!linear_is_constant(&start) || start.constant < 0 || !is_modest(start.constant))
        return anything;
    Range range = {start.constant, start.constant};
    FOR_EACH (const Access, store, counter->accesses) {
        if (store->kind == ACCESS_READ)
            continue;
        int direction = store_direction(store->operation);
        if (direction == 0)
            return anything;
        if (direction > 0)
            range.high = anything.high;
        else
            range.low = store->operation->op == OP_SUBTRACT ? anything.low : MIN(range.low, 0);
    }
    return range.low < 0 && range.high == anything.high ? anything : range;
}

static Range value_range(const Node *node, unsigned width)
{
    if (node->kind == NODE_BUILTIN && node->builtin == BUILTIN_THREAD_INDEX)
        return (Range){0, MOST_THREADS - 1};
    if (node->kind == NODE_CALL && g_strcmp0(node->name, "thread_rank") == 0)
        return (Range){0, group_call_width(node) != 0 && group_call_width(node) <= WIDTH_WARP
                              ? group_call_width(node) - 1
                              : anything.high};
    Range range = node->kind == NODE_NAME ? counter_range(node->variable, width) : anything;
    if (node->type->kind == TYPE_UNSIGNED)
        range.low = MAX(range.low, 0);
    if (node->kind != NODE_BINARY)
        return range;
    Linear left = linear_of(node_child(node, 0), width), by = linear_of(node_child(node, 1), width);
    if (!linear_is_constant(&by) || by.constant <= 0 || !is_modest(by.constant))
        return range;
    if (node->op == OP_AND)
        return (Range){0, by.constant};
    if (node->op == OP_REMAINDER && linear_lowest(&left, NULL, width) >= 0)
        return (Range){0, by.constant - 1};
    if (node->op == OP_XOR && linear_lowest(&left, NULL, width) >= 0 &&
        is_modest(linear_highest(&left, NULL, width))) {
        gint64 top = MAX(linear_highest(&left, NULL, width), by.constant);
        return (Range){0, ((gint64)1 << g_bit_storage(top)) - 1};
    }
    return range;
}

static Range term_range(const Term *term, unsigned width)
{
    if (term->kind == ATOM_LANE || term->kind == ATOM_PARTNER)
        return (Range){0, MIN(width, MOST_THREADS) - 1};
    if (term->kind == ATOM_GROUP)
        return (Range){0, MOST_THREADS / width - 1};
    return value_range(term->node, width);
}

static gint64 unguarded_highest(const Linear *sum, unsigned width)
{
    gint64 highest = sum->lost ? LINEAR_UNBOUNDED : sum->constant;
    for (unsigned i = 0; i < sum->count && is_modest(highest); i++) {
        Range range = term_range(&sum->terms[i], width);
        gint64 extreme = sum->terms[i].factor > 0 ? range.high : range.low;
        highest = is_modest(extreme) ? highest + sum->terms[i].factor * extreme : LINEAR_UNBOUNDED;
    }
    return is_modest(highest) ? highest : LINEAR_UNBOUNDED;
}

/* The multiple of the guard that cancels one of the sum's terms, or 0. */
static gint64 cancelling_multiple(const Linear *sum, const Linear *guard)
{
    for (unsigned i = 0; i < guard->count; i++) {
        gint64 factor = linear_factor(sum, &guard->terms[i]);
        if (factor % guard->terms[i].factor == 0 && factor / guard->terms[i].factor > 0)
            return factor / guard->terms[i].factor;
    }
    return 0;
}

static gint64 highest_within(const Linear *sum, const GArray *guards, unsigned width,
                             unsigned depth)
{
    gint64 highest = unguarded_highest(sum, width);
    if (guards == NULL || depth == 0)
        return highest;
    FOR_EACH_VALUE (const Linear, guard, guards) {
        gint64 multiple = cancelling_multiple(sum, guard);
        if (multiple == 0)
            continue;
        Linear rest = linear_add(*sum, guard, -multiple);
        gint64 bound = highest_within(&rest, guards, width, depth - 1);
        highest = MIN(highest, bound);
    }
    return highest;
}

gint64 linear_highest(const Linear *sum, const GArray *guards, unsigned width)
{
    return highest_within(sum, guards, width, GUARDS_PER_BOUND);
}

gint64 linear_lowest(const Linear *sum, const GArray *guards, unsigned width)
{
    Linear negated = linear_add((Linear){0}, sum, -1);
    return -linear_highest(&negated, guards, width);
}
