/* All the races of the kernel are planned together, so that one barrier can serve several. Staged
 * reads and moved barriers are placed first, and the cheapest gaps close what they leave. The plan
 * is then cut down to the races that share a barrier with the one asked about, so each of those
 * gets the very same edits, and a veto of one does not cost the unrelated ones. */
#include "engine/repair/order/plan.h"

#include "engine/analysis/dependence.h"
#include "engine/analysis/group.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/order/cover.h"
#include "engine/repair/order/lift.h"
#include "engine/repair/order/words.h"

void ordering_free(Ordering *ordering)
{
    g_free(ordering->problem);
    g_ptr_array_unref(ordering->races);
    g_array_unref(ordering->demands);
    g_ptr_array_unref(ordering->wanted);
    g_array_unref(ordering->gaps);
    g_array_unref(ordering->lifts);
    g_ptr_array_unref(ordering->moved);
    g_ptr_array_unref(ordering->settled);
    g_free(ordering);
}

static Ordering *ordering_new(const RepairRequest *request, Approach approach)
{
    Ordering *ordering = g_new(Ordering, 1);
    *ordering = (Ordering){
        .race = request->race,
        .approach = approach,
        .races = g_ptr_array_new(),
        .demands = g_array_new(false, false, sizeof(Demand)),
        .wanted = g_ptr_array_new(),
        .gaps = g_array_new(false, false, sizeof(Gap)),
        .lifts = g_array_new(false, false, sizeof(Lift)),
        .moved = g_ptr_array_new(),
        .settled = g_ptr_array_new(),
    };
    FOR_EACH (const Race, race, request->races) {
        if (race_count_needing_order(race) > 0 && race->kernel == request->race->kernel) {
            g_ptr_array_add(ordering->races, (void *)race);
            g_ptr_array_add(ordering->settled, (void *)race->variable);
        }
    }
    return ordering;
}

static bool holds(const GPtrArray *array, const void *item)
{
    return g_ptr_array_find((GPtrArray *)array, item, NULL);
}

/* Barriers that already diverge. */

static bool may_diverge(const Node *node)
{
    return group_barrier_width(node) != 0 && node_is_statement(node) &&
           uniform_control_width(node, false, NULL, node->kernel->variables) <
               group_barrier_width(node);
}

static void find_divergent_barriers(Ordering *ordering)
{
    FOR_EACH_NODE (node, ordering->race->kernel->body)
        if (may_diverge(node))
            g_ptr_array_add(ordering->moved, (void *)node);
}

bool ordering_strands_threads(const Ordering *ordering)
{
    const Node *last = NULL;
    FOR_EACH_NODE (node, ordering->race->kernel->body)
        if (flow_is_block_barrier(node, NULL))
            last = node;
    return last != NULL && may_diverge(last) &&
           gap_id(&g_array_index(ordering->gaps, Gap, ordering->gaps->len - 1)) > last->id;
}

bool ordering_leans_on_barrier(const Ordering *ordering)
{
    FOR_EACH_NODE (node, ordering->race->kernel->body)
        if (ordering->approach.follows_code && may_diverge(node))
            return true;
    return false;
}

static bool ends_kernel(const Node *branch)
{
    for (const Node *node = branch; node->parent != NULL; node = node->parent)
        if ((node->parent->kind != NODE_BLOCK && node->parent->kind != NODE_IF) ||
            !gap_is_at_edge(node, true))
            return false;
    return true;
}

static void follow_code(Ordering *ordering)
{
    FOR_EACH_NODE (node, ordering->race->kernel->body)
        if (group_barrier_width(node) != 0 ||
            (node->kind == NODE_IF && node->otherwise == NULL && ends_kernel(node)))
            g_ptr_array_add(ordering->settled, (void *)node);
}

static bool has_gap(const Ordering *ordering, const Gap *gap)
{
    FOR_EACH_VALUE (const Gap, other, ordering->gaps)
        if (span_equal(other->statement->span, gap->statement->span) &&
            other->after == gap->after && other->staged == gap->staged)
            return true;
    return false;
}

/* Adds the narrowest barrier of at least that width that can stand at the place. */
static bool fix_gap(Ordering *ordering, Gap place)
{
    g_autoptr(GArray) gaps =
        gaps_at(place.statement, place.after, ordering->demands, ordering->settled);
    FOR_EACH_VALUE (Gap, gap, gaps) {
        gap->staged = place.staged;
        if (gap->width < place.width)
            continue;
        if (!has_gap(ordering, gap))
            g_array_append_val(ordering->gaps, *gap);
        return true;
    }
    return false;
}

/* A barrier at the end of an arm belongs after the branch, and one at its start before it. */
static Gap place_of_barrier(const Node *barrier)
{
    Gap place = {barrier, gap_is_at_edge(barrier, true), .width = group_barrier_width(barrier)};
    while (gap_is_at_edge(place.statement, place.after)) {
        const Node *owner = place.statement->parent;
        owner = owner->kind == NODE_BLOCK ? owner->parent : owner;
        if (owner == NULL || owner->kind != NODE_IF ||
            uniform_control_width(place.statement, false, NULL, barrier->kernel->variables) >=
                place.width)
            break;
        place.statement = owner;
    }
    place.after = place.after && place.statement != barrier;
    return place;
}

static void move_barriers(Ordering *ordering)
{
    FOR_EACH (const Node, barrier, ordering->moved)
        if (ordering->problem == NULL && !fix_gap(ordering, place_of_barrier(barrier)))
            ordering->problem = words_divergent_barrier(barrier);
}

/* Choosing demands. */

/* Whether every launch goes round the loop as often as the one that was run. */
static bool has_fixed_rounds(const Node *loop)
{
    if (loop->kind != NODE_FOR || loop->init == NULL || loop->condition == NULL)
        return false;
    FOR_EACH_NODE (node, loop) {
        if (node_contains(loop->body, node)) {
            if (flow_jump_scope(node) != NULL && node_contains(flow_jump_scope(node), loop))
                return false;
        } else if (node->kind == NODE_BUILTIN ||
                   (node->kind == NODE_NAME && !node->is_constant &&
                    !span_contains(loop->init->extent, node->variable->span))) {
            return false;
        }
    }
    return true;
}

/* The run may have gone round a loop only once, and then its veto says nothing of the next round.
 */
static bool is_spared(const Ordering *ordering, const Demand *demand)
{
    bool carried = demand->loop != NULL;
    if (!demand->doubtful ||
        ordering->approach.thrift != (carried ? THRIFT_CARRIED : THRIFT_IN_STEP))
        return false;
    const Meeting next = {THREADS_TWO, .rounds = ROUNDS_NEXT, .loop = demand->loop,
                          .trusts_slices = true};
    if (carried && !has_fixed_rounds(demand->loop) &&
        dependence_test(demand->from, demand->to, next, NULL) != ANSWER_NO)
        return false;
    FOR_EACH_VALUE (const Demand, other, ordering->demands)
        if (other->collision == demand->collision && (other->loop != NULL) != carried)
            return true;
    return false;
}

/* Returns why the demand cannot be met, or NULL once it is wanted. */
static char *want_demand(Ordering *ordering, const Demand *demand, const Cover *cover)
{
    if (!cover_is_possible(cover, demand)) {
        bool stageable = demand_is_overwrite(demand) && demand->mistake == NULL;
        if (!ordering->approach.stages || !stageable || demand->width == WIDTH_GRID)
            return words_obstacle(demand, NULL);
        const char *obstacle =
            lifts_add(ordering->lifts, demand, ordering->demands, ordering->settled);
        if (obstacle != NULL)
            return words_obstacle(demand, obstacle);
    }
    g_ptr_array_add(ordering->wanted, (void *)demand);
    return NULL;
}

/* A doubtful demand that cannot be met is let go, if another may explain the collision. */
static char *want_collision(Ordering *ordering, const Collision *collision, const Cover *cover)
{
    g_autofree char *doubt = NULL;
    unsigned before = ordering->wanted->len;
    FOR_EACH_VALUE (const Demand, demand, ordering->demands) {
        if (demand->collision != collision || is_spared(ordering, demand))
            continue;
        char *problem = want_demand(ordering, demand, cover);
        if (problem != NULL && !demand->doubtful)
            return problem;
        if (problem != NULL) {
            g_free(doubt);
            doubt = problem;
        }
    }
    if (ordering->wanted->len > before)
        return NULL;
    return doubt != NULL ? g_steal_pointer(&doubt) : words_already_ordered(collision);
}

/* A race that cannot be ordered drops out, and takes its demands and lifts along. */
static void want_race(Ordering *ordering, const Race *race, const Cover *cover)
{
    unsigned wanted = ordering->wanted->len, lifts = ordering->lifts->len;
    g_autofree char *problem = NULL;
    FOR_EACH_VALUE (const Collision, collision, race->collisions)
        if (collision->needs_order && problem == NULL)
            problem = want_collision(ordering, collision, cover);
    if (problem == NULL)
        return;
    g_ptr_array_set_size(ordering->wanted, (int)wanted);
    g_array_set_size(ordering->lifts, lifts);
    if (race == ordering->race)
        ordering->problem = g_steal_pointer(&problem);
}

/* Placing barriers. */

static void stage_reads(Ordering *ordering)
{
    FOR_EACH_VALUE (Demand, demand, ordering->demands) {
        demand->from_anchor = lifts_anchor(ordering->lifts, demand->from);
        demand->to_anchor = lifts_anchor(ordering->lifts, demand->to);
    }
    FOR_EACH_VALUE (const Lift, lift, ordering->lifts) {
        Gap place = {lift->anchor, .staged = true};
        const Demand *widest = NULL;
        FOR_EACH (const Demand, demand, ordering->wanted) {
            if (demand->from_anchor != NULL && demand->width > place.width &&
                span_equal(demand->from_anchor->span, lift->anchor->span)) {
                place.width = demand->width;
                widest = demand;
            }
        }
        if (widest != NULL && ordering->problem == NULL && !fix_gap(ordering, place))
            ordering->problem = words_divergence(widest);
    }
}

static int compare_gaps(const void *left, const void *right)
{
    const Gap *a = left, *b = right;
    if (gap_id(a) != gap_id(b))
        return (int)gap_id(a) - (int)gap_id(b);
    return a->after != b->after ? b->after - a->after : a->staged - b->staged;
}

static void close_the_rest(Ordering *ordering, const GArray *places)
{
    g_autofree Marks *marks = marks_new(ordering->race->kernel);
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps)
        gap_mark(gap, marks);
    g_autoptr(Cover) cover = cover_new(places, ordering->demands);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (const Demand, demand, ordering->wanted) {
        if (!demand_is_open(demand, marks))
            continue;
        if (cover_is_possible(cover, demand))
            g_ptr_array_add(open, (void *)demand);
        else if (!demand->doubtful && ordering->problem == NULL)
            ordering->problem = words_obstacle(demand, NULL);
    }
    cover_choose(cover, open, ordering->gaps);
    g_array_sort(ordering->gaps, compare_gaps);
}

/* Cutting the plan down. */

GPtrArray *ordering_served_by(const Ordering *ordering, const Gap *gap)
{
    GPtrArray *served = g_ptr_array_new();
    g_autofree Marks *marks = marks_new(ordering->race->kernel);
    gap_mark(gap, marks);
    FOR_EACH (const Demand, demand, ordering->wanted)
        if (!demand_is_open(demand, marks))
            g_ptr_array_add(served, (void *)demand);
    return served;
}

static bool is_elaborate(const Gap *gap)
{
    return gap->staged || gap->shape != GAP_PLAIN;
}

/* Edits that bring in names are all kept or all dropped, so that no name is given out twice. */
static bool concerns(const Ordering *ordering, const Gap *gap, const GPtrArray *served,
                     const GArray *kept)
{
    FOR_EACH (const Demand, demand, served)
        if (holds(ordering->races, demand->race))
            return true;
    FOR_EACH_VALUE (const Gap, other, kept)
        if (is_elaborate(gap) && is_elaborate(other))
            return true;
    return ordering->moved->len > 0;
}

static void keep_connected(Ordering *ordering)
{
    g_autoptr(GArray) rest = ordering->gaps;
    ordering->gaps = g_array_new(false, false, sizeof(Gap));
    g_ptr_array_set_size(ordering->races, 0);
    g_ptr_array_add(ordering->races, (void *)ordering->race);
    for (unsigned at = 0; at < rest->len;) {
        const Gap *gap = &g_array_index(rest, Gap, at);
        g_autoptr(GPtrArray) served = ordering_served_by(ordering, gap);
        if (!concerns(ordering, gap, served, ordering->gaps)) {
            at++;
            continue;
        }
        FOR_EACH (const Demand, demand, served)
            if (!holds(ordering->races, demand->race))
                g_ptr_array_add(ordering->races, (void *)demand->race);
        g_array_append_val(ordering->gaps, *gap);
        g_array_remove_index(rest, at);
        at = 0;
    }
    g_array_sort(ordering->gaps, compare_gaps);
}

static bool stages_anything(const Ordering *ordering)
{
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps)
        if (gap->staged)
            return true;
    return false;
}

Ordering *ordering_plan(const RepairRequest *request, Approach approach)
{
    g_autoptr(Ordering) ordering = ordering_new(request, approach);
    if (approach.follows_code)
        follow_code(ordering);
    if (approach.mends)
        find_divergent_barriers(ordering);
    if (approach.mends && ordering->moved->len == 0)
        return NULL;
    Reading reading = {ordering->settled, ordering->moved, approach.trusts_warps};
    FOR_EACH (const Race, race, ordering->races)
        FOR_EACH_VALUE (const Collision, collision, race->collisions)
            if (collision->needs_order)
                demands_add(ordering->demands, race, collision, &reading);
    move_barriers(ordering);
    if (ordering->problem != NULL)
        return g_steal_pointer(&ordering);

    g_autoptr(GArray) places = gaps_on_ways(ordering->demands, ordering->settled);
    g_autoptr(Cover) cover = cover_new(places, ordering->demands);
    FOR_EACH (const Race, race, ordering->races)
        want_race(ordering, race, cover);
    if (ordering->problem == NULL)
        stage_reads(ordering);
    if (ordering->problem == NULL)
        close_the_rest(ordering, places);
    if (ordering->problem != NULL)
        return g_steal_pointer(&ordering);
    keep_connected(ordering);
    return stages_anything(ordering) == approach.stages ? g_steal_pointer(&ordering) : NULL;
}
