/* All the races of the kernel are planned together, so that one barrier can serve several. Staged
 * reads and moved barriers are placed first, and the cheapest points close what they leave. The
 * plan is then cut down to the races that share a barrier with the one asked about, so each of
 * those gets the very same edits, and a veto of one does not cost the unrelated ones. */
#include "engine/repair/barrier/plan.h"

#include "engine/analysis/dependence.h"
#include "engine/analysis/group.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/barrier/cover.h"
#include "engine/repair/barrier/lift.h"
#include "engine/repair/barrier/words.h"

void ordering_free(Ordering *ordering)
{
    g_free(ordering->problem);
    g_ptr_array_unref(ordering->races);
    g_array_unref(ordering->constraints);
    g_ptr_array_unref(ordering->wanted);
    g_array_unref(ordering->points);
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
        .constraints = g_array_new(false, false, sizeof(Constraint)),
        .wanted = g_ptr_array_new(),
        .points = g_array_new(false, false, sizeof(InsertionPoint)),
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
           point_id(&g_array_index(ordering->points, InsertionPoint, ordering->points->len - 1)) >
               last->id;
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
            !point_is_at_edge(node, true))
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

static bool has_point(const Ordering *ordering, const InsertionPoint *point)
{
    FOR_EACH_VALUE (const InsertionPoint, other, ordering->points)
        if (span_equal(other->statement->span, point->statement->span) &&
            other->after == point->after && other->staged == point->staged)
            return true;
    return false;
}

/* Adds the narrowest barrier of at least that width that can stand at the place. */
static bool fix_point(Ordering *ordering, InsertionPoint place)
{
    g_autoptr(GArray) points =
        points_at(place.statement, place.after, ordering->constraints, ordering->settled);
    FOR_EACH_VALUE (InsertionPoint, point, points) {
        point->staged = place.staged;
        if (point->width < place.width)
            continue;
        if (!has_point(ordering, point))
            g_array_append_val(ordering->points, *point);
        return true;
    }
    return false;
}

/* A barrier at the end of an arm belongs after the branch, and one at its start before it. */
static InsertionPoint place_of_barrier(const Node *barrier)
{
    InsertionPoint place = {barrier, point_is_at_edge(barrier, true),
                            .width = group_barrier_width(barrier)};
    while (point_is_at_edge(place.statement, place.after)) {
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
        if (ordering->problem == NULL && !fix_point(ordering, place_of_barrier(barrier)))
            ordering->problem = words_divergent_barrier(barrier);
}

/* Choosing constraints. */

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
static bool is_spared(const Ordering *ordering, const Constraint *constraint)
{
    bool carried = constraint->loop != NULL;
    if (!constraint->doubtful ||
        ordering->approach.thrift != (carried ? THRIFT_CARRIED : THRIFT_IN_STEP))
        return false;
    const Meeting next = {THREADS_TWO, .rounds = ROUNDS_NEXT, .loop = constraint->loop,
                          .trusts_slices = true};
    if (carried && !has_fixed_rounds(constraint->loop) &&
        dependence_test(constraint->from, constraint->to, next, NULL) != ANSWER_NO)
        return false;
    FOR_EACH_VALUE (const Constraint, other, ordering->constraints)
        if (other->collision == constraint->collision && (other->loop != NULL) != carried)
            return true;
    return false;
}

/* Returns why the constraint cannot be met, or NULL once it is wanted. */
static char *want_constraint(Ordering *ordering, const Constraint *constraint, const Cover *cover)
{
    if (!cover_is_possible(cover, constraint)) {
        bool stageable = constraint_is_overwrite(constraint) && constraint->mistake == NULL;
        if (!ordering->approach.stages || !stageable || constraint->width == WIDTH_GRID)
            return words_obstacle(constraint, NULL);
        const char *obstacle =
            lifts_add(ordering->lifts, constraint, ordering->constraints, ordering->settled);
        if (obstacle != NULL)
            return words_obstacle(constraint, obstacle);
    }
    g_ptr_array_add(ordering->wanted, (void *)constraint);
    return NULL;
}

/* A doubtful constraint that cannot be met is let go, if another may explain the collision. */
static char *want_collision(Ordering *ordering, const Collision *collision, const Cover *cover)
{
    g_autofree char *doubt = NULL;
    unsigned before = ordering->wanted->len;
    FOR_EACH_VALUE (const Constraint, constraint, ordering->constraints) {
        if (constraint->collision != collision || is_spared(ordering, constraint))
            continue;
        char *problem = want_constraint(ordering, constraint, cover);
        if (problem != NULL && !constraint->doubtful)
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

/* A race that cannot be ordered drops out, and takes its constraints and lifts along. */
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
    FOR_EACH_VALUE (Constraint, constraint, ordering->constraints) {
        constraint->from_anchor = lifts_anchor(ordering->lifts, constraint->from);
        constraint->to_anchor = lifts_anchor(ordering->lifts, constraint->to);
    }
    FOR_EACH_VALUE (const Lift, lift, ordering->lifts) {
        InsertionPoint place = {lift->anchor, .staged = true};
        const Constraint *widest = NULL;
        FOR_EACH (const Constraint, constraint, ordering->wanted) {
            if (constraint->from_anchor != NULL && constraint->width > place.width &&
                span_equal(constraint->from_anchor->span, lift->anchor->span)) {
                place.width = constraint->width;
                widest = constraint;
            }
        }
        if (widest != NULL && ordering->problem == NULL && !fix_point(ordering, place))
            ordering->problem = words_divergence(widest);
    }
}

static int compare_points(const void *left, const void *right)
{
    const InsertionPoint *a = left, *b = right;
    if (point_id(a) != point_id(b))
        return (int)point_id(a) - (int)point_id(b);
    return a->after != b->after ? b->after - a->after : a->staged - b->staged;
}

static void close_the_rest(Ordering *ordering, const GArray *places)
{
    g_autofree Marks *marks = marks_new(ordering->race->kernel);
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points)
        point_mark(point, marks);
    g_autoptr(Cover) cover = cover_new(places, ordering->constraints);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (const Constraint, constraint, ordering->wanted) {
        if (!constraint_is_open(constraint, marks))
            continue;
        if (cover_is_possible(cover, constraint))
            g_ptr_array_add(open, (void *)constraint);
        else if (!constraint->doubtful && ordering->problem == NULL)
            ordering->problem = words_obstacle(constraint, NULL);
    }
    cover_choose(cover, open, ordering->points);
    g_array_sort(ordering->points, compare_points);
}

/* Cutting the plan down. */

GPtrArray *ordering_served_by(const Ordering *ordering, const InsertionPoint *point)
{
    GPtrArray *served = g_ptr_array_new();
    g_autofree Marks *marks = marks_new(ordering->race->kernel);
    point_mark(point, marks);
    FOR_EACH (const Constraint, constraint, ordering->wanted)
        if (!constraint_is_open(constraint, marks))
            g_ptr_array_add(served, (void *)constraint);
    return served;
}

static bool is_elaborate(const InsertionPoint *point)
{
    return point->staged || point->shape != POINT_PLAIN;
}

/* Edits that bring in names are all kept or all dropped, so that no name is given out twice. */
static bool concerns(const Ordering *ordering, const InsertionPoint *point, const GPtrArray *served,
                     const GArray *kept)
{
    FOR_EACH (const Constraint, constraint, served)
        if (holds(ordering->races, constraint->race))
            return true;
    FOR_EACH_VALUE (const InsertionPoint, other, kept)
        if (is_elaborate(point) && is_elaborate(other))
            return true;
    return ordering->moved->len > 0;
}

static void keep_connected(Ordering *ordering)
{
    g_autoptr(GArray) rest = ordering->points;
    ordering->points = g_array_new(false, false, sizeof(InsertionPoint));
    g_ptr_array_set_size(ordering->races, 0);
    g_ptr_array_add(ordering->races, (void *)ordering->race);
    for (unsigned at = 0; at < rest->len;) {
        const InsertionPoint *point = &g_array_index(rest, InsertionPoint, at);
        g_autoptr(GPtrArray) served = ordering_served_by(ordering, point);
        if (!concerns(ordering, point, served, ordering->points)) {
            at++;
            continue;
        }
        FOR_EACH (const Constraint, constraint, served)
            if (!holds(ordering->races, constraint->race))
                g_ptr_array_add(ordering->races, (void *)constraint->race);
        g_array_append_val(ordering->points, *point);
        g_array_remove_index(rest, at);
        at = 0;
    }
    g_array_sort(ordering->points, compare_points);
}

static bool stages_anything(const Ordering *ordering)
{
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points)
        if (point->staged)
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
                constraints_add(ordering->constraints, race, collision, &reading);
    move_barriers(ordering);
    if (ordering->problem != NULL)
        return g_steal_pointer(&ordering);

    g_autoptr(GArray) places = points_on_ways(ordering->constraints, ordering->settled);
    g_autoptr(Cover) cover = cover_new(places, ordering->constraints);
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
