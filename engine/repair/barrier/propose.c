/* The code does not always tell by which way two accesses met, so a race may get several plans. A
 * thrifty one is offered, and first, only if it has fewer barriers than the plan that closes every
 * way. Plans that rest on what the code already relies on are a last resort. */
#include "engine/repair/barrier/propose.h"

#include "engine/model/each.h"
#include "engine/repair/barrier/lift.h"
#include "engine/repair/barrier/split.h"
#include "engine/repair/barrier/words.h"

/* Writing. */

/* A branch that held only the barrier goes with it. */
static const Node *removable(const Node *barrier)
{
    const Node *gone = barrier, *parent = barrier->parent;
    if (parent->kind == NODE_BLOCK && parent->children->len == 1)
        gone = parent;
    const Node *branch = gone->parent;
    return branch != NULL && branch->kind == NODE_IF && branch->otherwise == NULL &&
                   !node_has_effects(branch->condition)
               ? branch
               : barrier;
}

/* A comment is not repeated. */
static void append_barrier(GString *lines, const Ordering *ordering, const InsertionPoint *point,
                           GHashTable *said)
{
    g_autofree char *barrier = words_barrier(point), *comment = words_comment(ordering, point);
    g_string_append(lines, barrier);
    if (comment != NULL && g_hash_table_add(said, (void *)g_intern_string(comment)))
        g_string_append_printf(lines, " // %s", comment);
}

static void write_ordering(const Ordering *ordering, Rewrite *rewrite)
{
    g_autoptr(Hoist) hoist = hoist_new(rewrite);
    g_autoptr(GArray) temporaries = temporaries_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Node, barrier, ordering->moved)
        hoist_remove(hoist, removable(barrier));
    split_prepare(ordering->points, ordering->lifts, rewrite, hoist);
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points) {
        GString *lines = g_string_new(NULL);
        if (point->staged)
            lifts_write(ordering->lifts, point, temporaries, rewrite, hoist, lines);
        append_barrier(lines, ordering, point, said);
        g_ptr_array_add(texts, g_string_free(lines, false));
    }
    split_write(ordering->points, texts, rewrite, hoist);
}

/* Candidates. */

static bool has_rivals(const Race *race)
{
    return race_count_needing_order(race) < race->collisions->len;
}

static void propose(const Ordering *ordering, Strategy strategy, GPtrArray *candidates)
{
    g_autofree char *summary = words_summary(ordering), *reason = words_reason(ordering);
    Candidate *candidate = candidate_propose(candidates, strategy, "%s", summary);
    candidate_judge(candidate, CANDIDATE_PROPOSED, "%s", reason);
    candidate->cost = words_cost(ordering);
    candidate->partial = has_rivals(ordering->race);
    FOR_EACH (const Race, race, ordering->races)
        if (race != ordering->race && !has_rivals(race))
            g_ptr_array_add(candidate->companions, (void *)race->finding->variable);
    g_autoptr(Rewrite) rewrite = rewrite_new(ordering->race->kernel);
    write_ordering(ordering, rewrite);
    rewrite_finish(rewrite, candidate);
}

static unsigned weight(const Ordering *ordering)
{
    unsigned total = 0;
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points)
        total += 2 + point->staged + 3 * (point->shape != POINT_PLAIN);
    return total;
}

static int compare_weights(const void *a, const void *b)
{
    return (int)weight(*(Ordering *const *)a) - (int)weight(*(Ordering *const *)b);
}

static gboolean same_points(const void *left, const void *right)
{
    const GArray *a = ((const Ordering *)left)->points, *b = ((const Ordering *)right)->points;
    for (unsigned i = 0; i < MIN(a->len, b->len); i++) {
        const InsertionPoint *mine = &g_array_index(a, InsertionPoint, i),
                             *theirs = &g_array_index(b, InsertionPoint, i);
        if (mine->statement != theirs->statement || mine->after != theirs->after ||
            mine->width != theirs->width)
            return false;
    }
    return a->len == b->len;
}

static bool has_doubts(const Ordering *ordering)
{
    FOR_EACH_VALUE (const Constraint, constraint, ordering->constraints)
        if (constraint->doubtful)
            return true;
    return false;
}

/* Adds the plans of one approach, the lightest first. Returns why there is none, if it can tell. */
static char *add_plans(GPtrArray *plans, const RepairRequest *request, Approach approach)
{
    g_autoptr(Ordering) full = ordering_plan(request, approach);
    if (full == NULL)
        return NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)ordering_free);
    while (has_doubts(full) && ++approach.thrift < THRIFT_COUNT) {
        g_autoptr(Ordering) thrifty = ordering_plan(request, approach);
        if (thrifty != NULL && thrifty->problem == NULL &&
            (full->problem != NULL || weight(thrifty) < weight(full)) &&
            !g_ptr_array_find_with_equal_func(found, thrifty, same_points, NULL))
            g_ptr_array_add(found, g_steal_pointer(&thrifty));
    }
    char *problem = g_strdup(full->problem);
    if (problem == NULL)
        g_ptr_array_add(found, g_steal_pointer(&full));
    g_ptr_array_sort(found, compare_weights);
    g_ptr_array_extend_and_steal(plans, found);
    return problem;
}

static char *find_plans(GPtrArray *plans, const RepairRequest *request, bool stages)
{
    const Approach fallbacks[] = {
        {stages, .trusts_warps = true},
        {stages, .follows_code = true},
        {stages, .trusts_warps = true, .follows_code = true},
    };
    g_autofree char *problem = add_plans(plans, request, (Approach){stages, .mends = false});
    const unsigned plain = plans->len;
    g_autofree char *divergence = add_plans(plans, request, (Approach){stages, .mends = true});
    if (plain > 0 && plans->len > plain && ordering_strands_threads(plans->pdata[0]))
        g_ptr_array_remove_range(plans, 0, plain);
    for (unsigned i = 0; i < G_N_ELEMENTS(fallbacks) && plans->len == 0; i++)
        g_free(add_plans(plans, request, fallbacks[i]));
    return divergence != NULL ? g_steal_pointer(&divergence) : g_steal_pointer(&problem);
}

static void force(Candidate *candidate, const Race *race, NaiveEdit naive)
{
    g_autoptr(Rewrite) rewrite = rewrite_new(race->kernel);
    naive(rewrite, race);
    g_clear_pointer(&candidate->patch, patch_free);
    candidate->patch = rewrite_patch(rewrite, NULL);
}

void order_propose(const RepairRequest *request, Strategy strategy, const char *idle,
                   NaiveEdit naive, GPtrArray *candidates)
{
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)ordering_free);
    g_autofree char *problem = race_count_needing_order(request->race) > 0
                                   ? find_plans(plans, request, strategy == STRATEGY_STAGE)
                                   : words_rivals(request->race);
    FOR_EACH (const Ordering, ordering, plans)
        propose(ordering, strategy, candidates);
    if (plans->len > 0)
        return;
    Candidate *refusal =
        candidate_refuse(candidates, strategy, "%s", problem != NULL ? problem : idle);
    if (request->forced)
        force(refusal, request->race, naive);
}
