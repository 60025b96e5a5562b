/* Two accesses of the same shape meet only if they agree in every dimension of their subscripts, so
 * each proof needs only one dimension to go through. */
#include "engine/source/overlap.h"

#include "engine/model/each.h"
#include "engine/source/period.h"
#include "engine/source/subscripts.h"
#include "engine/source/uniform.h"

/* Two accesses, seen at one width. */
typedef struct {
    const Access *access[2];
    Subscripts place[2];
    GArray *guards[2];
    unsigned width;
    unsigned dimensions; /* that can be compared */
} Pair;

static Pair pair_of(const Access *a, const Access *b, unsigned width)
{
    Pair pair = {{a, b},
                 {subscripts_of(a, width), subscripts_of(b, width)},
                 {linear_guards(a->node, width), linear_guards(b->node, width)},
                 width,
                 0};
    pair.dimensions = subscripts_comparable(&pair.place[0], &pair.place[1]);
    return pair;
}

static void pair_clear(Pair *pair)
{
    g_array_unref(pair->guards[0]);
    g_array_unref(pair->guards[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static bool ever_changes(const Term *term)
{
    return term->kind == ATOM_VALUE && linear_changes(term->node, 0, G_MAXUINT);
}

/* One step. */

/* The sum as the second thread has it: only what both threads share keeps its atom. */
static Linear in_other_thread(Linear sum, const Pair *pair)
{
    unsigned a = pair->access[0]->node->id, b = pair->access[1]->node->id;
    for (Term *term = sum.terms; term < sum.terms + sum.count; term++)
        term->other =
            term_varies_by_thread(term) || linear_changes(term->node, MIN(a, b), MAX(a, b));
    return sum;
}

static bool is_apart(const Pair *pair, unsigned dimension)
{
    g_autoptr(GArray) guards = g_array_copy(pair->guards[0]);
    FOR_EACH_VALUE (const Linear, guard, pair->guards[1]) {
        Linear theirs = in_other_thread(*guard, pair);
        g_array_append_val(guards, theirs);
    }
    Linear theirs = in_other_thread(pair->place[1].index[dimension], pair);
    Linear distance = linear_add(pair->place[0].index[dimension], &theirs, -1);
    if (linear_highest(&distance, guards, pair->width) < 0 ||
        linear_lowest(&distance, guards, pair->width) > 0)
        return true;
    bool by_lanes = distance.count == 2 && distance.terms[0].kind == ATOM_LANE &&
                    distance.terms[1].kind == ATOM_LANE &&
                    distance.terms[0].factor == -distance.terms[1].factor;
    if (!by_lanes || distance.lost)
        return false;
    const gint64 period = period_between(pair->access[0]->node, pair->access[1]->node);
    return distance.constant == 0 || distance.constant % (distance.terms[0].factor * period) != 0;
}

static bool is_neighbour(const Pair *pair, unsigned dimension)
{
    const Linear *mine = &pair->place[0].index[dimension];
    Linear distance = linear_add(*mine, &pair->place[1].index[dimension], -1);
    bool by_rank = false;
    for (unsigned i = 0; i < mine->count; i++)
        by_rank |= term_is_rank(&mine->terms[i]) && ABS(mine->terms[i].factor) == 1;
    for (unsigned i = 0; i < distance.count; i++)
        by_rank &= !term_varies_by_thread(&distance.terms[i]);
    /* Along with a moving start, a long distance is more likely the step to another row. */
    bool is_short = linear_is_constant(&distance) && ABS(distance.constant) < SHORTEST_ROW;
    for (unsigned i = 0; i < mine->count; i++)
        by_rank &= is_short || !ever_changes(&mine->terms[i]);
    return by_rank && !distance.lost && (distance.count > 0 || distance.constant != 0);
}

/* A test that may leave out exactly the neighbours: all but `t >= d`, and `t < n` with a fixed n.
 */
static bool may_select(const Node *condition)
{
    const Node *test = node_resolve(condition);
    if (uniform_value(test, SCOPE_BLOCK))
        return false;
    if (test->kind != NODE_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return true;
    Linear right = linear_of(node_child(test, 1), WIDTH_BLOCK);
    Linear sum = linear_add(linear_of(node_child(test, 0), WIDTH_BLOCK), &right, -1);
    bool less = test->op == OP_LESS || test->op == OP_LESS_EQUAL, capped = false;
    for (const Term *term = sum.terms; term < sum.terms + sum.count; term++) {
        if (term_varies_by_thread(term) && !term_is_rank(term))
            return true;
        capped |= term_is_rank(term) && (term->factor > 0) == less;
    }
    return capped && linear_changes(test, 0, G_MAXUINT);
}

static bool is_selective(const Node *node)
{
    for (; node->parent != NULL; node = node->parent)
        if (node->parent->kind == NODE_IF && node != node->parent->condition &&
            may_select(node->parent->condition))
            return true;
    return false;
}

Overlap overlap_in_step(const Access *a, const Access *b)
{
    g_auto(Pair) pair = pair_of(a, b, WIDTH_BLOCK);
    unsigned neighbours = 0, equals = 0;
    for (unsigned i = 0; i < pair.dimensions; i++) {
        if (is_apart(&pair, i))
            return OVERLAP_APART;
        Linear distance = linear_add(pair.place[0].index[i], &pair.place[1].index[i], -1);
        equals += linear_is_zero(&distance);
        neighbours += is_neighbour(&pair, i);
    }
    bool likely = neighbours > 0 && neighbours + equals == pair.dimensions &&
                  !is_selective(a->node) && !is_selective(b->node);
    return likely ? OVERLAP_LIKELY : OVERLAP_UNKNOWN;
}

/* Groups. */

/* The least and the greatest that either of the two sums can be. */
static void joint_range(const Pair *pair, const Linear sums[2], gint64 *low, gint64 *high)
{
    *low = LINEAR_UNBOUNDED;
    *high = -LINEAR_UNBOUNDED;
    for (unsigned side = 0; side < 2; side++) {
        gint64 lowest = linear_lowest(&sums[side], pair->guards[side], pair->width);
        gint64 highest = linear_highest(&sums[side], pair->guards[side], pair->width);
        *low = MIN(*low, lowest);
        *high = MAX(*high, highest);
    }
}

static bool run_by_one_group(const Pair *pair)
{
    gint64 low, high;
    joint_range(pair, (Linear[]){linear_rank(pair->width), linear_rank(pair->width)}, &low, &high);
    return low / pair->width == high / pair->width;
}

/* Whether the kernel works out which group of this width a thread is in. */
static bool names_group(const Kernel *kernel, unsigned width)
{
    FOR_EACH_NODE (node, kernel->body) {
        if (node->kind != NODE_BINARY && node->kind != NODE_CALL && node->kind != NODE_BUILTIN)
            continue;
        Linear sum = linear_of(node, width);
        if (sum.count == 1 && sum.terms[0].kind == ATOM_GROUP)
            return true;
    }
    return false;
}

static bool is_sliced(const Pair *pair, unsigned dimension, bool trust_slices)
{
    const Linear *first = &pair->place[0].index[dimension];
    Linear rests[2] = {*first, pair->place[1].index[dimension]};
    gint64 slice = 0;
    for (const Term *term = first->terms; term < first->terms + first->count; term++) {
        bool is_group = term->kind == ATOM_GROUP;
        if (linear_factor(&rests[1], term) != term->factor ||
            (!is_group && (term_varies_by_thread(term) || ever_changes(term))))
            continue;
        slice = is_group ? ABS(term->factor) : slice;
        Linear common = linear_term(term);
        rests[0] = linear_add(rests[0], &common, -1);
        rests[1] = linear_add(rests[1], &common, -1);
    }
    if (slice == 0)
        return false;
    gint64 low, high;
    joint_range(pair, rests, &low, &high);
    bool unknown = low <= -LINEAR_UNBOUNDED || high >= LINEAR_UNBOUNDED;
    return unknown ? trust_slices && names_group(pair->access[0]->node->kernel, pair->width)
                   : high - low < slice;
}

unsigned overlap_width(const Access *a, const Access *b, bool trust_slices)
{
    for (unsigned width = 2; width <= WIDTH_WARP; width *= 2) {
        g_auto(Pair) pair = pair_of(a, b, width);
        if (run_by_one_group(&pair))
            return width;
        for (unsigned i = 0; i < pair.dimensions; i++)
            if (is_sliced(&pair, i, trust_slices))
                return width;
    }
    return WIDTH_BLOCK;
}

/* Blocks. */

static bool asks_block_index(const Node *expression)
{
    FOR_EACH_NODE (node, expression) {
        if (node->kind == NODE_BUILTIN && node->builtin == BUILTIN_BLOCK_INDEX)
            return true;
        if (node->kind == NODE_CALL && node->call == CALL_GROUP &&
            (g_str_equal(node->name, "group_index") || g_str_equal(node->name, "block_rank")))
            return true;
        if (node->kind != NODE_NAME || node->variable->storage != STORAGE_LOCAL)
            continue;
        const Node *start = node->variable->initialiser;
        if (start != NULL && node_end_id(start) <= expression->id && asks_block_index(start))
            return true;
        FOR_EACH (const Access, store, node->variable->accesses)
            if (store->kind != ACCESS_READ && node_end_id(store->operation) <= expression->id &&
                asks_block_index(store->operation))
                return true;
    }
    return false;
}

static bool is_block_term(const Term *term)
{
    return term->kind == ATOM_VALUE && asks_block_index(term->node);
}

/* Whether a guard speaks of the thread's place in its block, rather than in the grid. */
static bool guards_rank(const GArray *guards)
{
    FOR_EACH_VALUE (const Linear, guard, guards) {
        bool ranked = false, global = false;
        for (const Term *term = guard->terms; term < guard->terms + guard->count; term++) {
            ranked |= term_varies_by_thread(term);
            global |= is_block_term(term);
        }
        if (ranked && !global)
            return true;
    }
    return false;
}

/* Both start from the block's own offset, and neither just steps to the next thread's element. */
static bool is_sliced_by_block(const Pair *pair, unsigned dimension)
{
    const Linear *first = &pair->place[0].index[dimension];
    Linear distance = linear_add(*first, &pair->place[1].index[dimension], -1);
    bool sliced = false, steps = !distance.lost && (distance.count > 0 || distance.constant != 0);
    bool ranked = false;
    for (const Term *term = first->terms; term < first->terms + first->count; term++) {
        if (is_block_term(term) && term_varies_by_thread(term))
            return false;
        sliced |= is_block_term(term);
        ranked |= term_is_rank(term);
    }
    for (const Term *term = distance.terms; term < distance.terms + distance.count; term++) {
        if (is_block_term(term))
            return false;
        steps &= !term_varies_by_thread(term);
    }
    return sliced && !distance.lost &&
           (!(steps && ranked) || guards_rank(pair->guards[0]) || guards_rank(pair->guards[1]));
}

static bool run_by_one_block(const Pair *pair)
{
    FOR_EACH_NODE (node, pair->access[0]->node->kernel->body) {
        if (node->kind != NODE_BUILTIN || node->builtin != BUILTIN_BLOCK_INDEX)
            continue;
        gint64 low, high;
        joint_range(pair, (Linear[]){linear_atom(node), linear_atom(node)}, &low, &high);
        if (low != high)
            return false;
    }
    return true;
}

bool overlap_stays_in_block(const Access *a, const Access *b)
{
    if (a->variable->storage == STORAGE_SHARED || !a->node->kernel->uses_grid)
        return true;
    g_auto(Pair) pair = pair_of(a, b, WIDTH_BLOCK);
    for (unsigned i = 0; i < pair.dimensions; i++)
        if (is_sliced_by_block(&pair, i))
            return true;
    return asks_block_index(a->node->kernel->body) && run_by_one_block(&pair);
}

/* Loops. */

bool overlap_moves(const Access *access, const Node *loop)
{
    return linear_follows_counter(access->node, loop);
}

bool overlap_moves_together(const Access *a, const Access *b, const Node *loop)
{
    g_auto(Pair) pair = pair_of(a, b, WIDTH_BLOCK);
    for (unsigned i = 0; i < pair.dimensions; i++) {
        const Linear *first = &pair.place[0].index[i];
        bool has_rank = false, moves = false, leaps = false;
        for (const Term *term = first->terms; term < first->terms + first->count; term++) {
            has_rank |= term_varies_by_thread(term);
            if (term_varies_by_thread(term) || !linear_follows_counter(term->node, loop) ||
                linear_factor(&pair.place[1].index[i], term) != term->factor)
                continue;
            moves = true;
            leaps |= ABS(term->factor) >= SHORTEST_ROW || term->node->op == OP_MULTIPLY ||
                     term->node->type->kind == TYPE_POINTER;
        }
        if (moves && (leaps || !has_rank))
            return true;
    }
    return false;
}
