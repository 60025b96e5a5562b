/* A refusal names the variable and the lines, gives the reason, and ends with what to do instead.
 */
#include "engine/repair/barrier/words.h"

#include <string.h>

#include "engine/analysis/group.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/barrier/lift.h"
#include "engine/source/cite.h"

/* "a", "a and b", "a, b and c" */
static char *listed(const GPtrArray *items)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < items->len; i++) {
        g_string_append(text, i == 0 ? "" : i + 1 < items->len ? ", " : " and ");
        g_string_append(text, items->pdata[i]);
    }
    return g_string_free(text, false);
}

static void add_once(GPtrArray *items, const char *item)
{
    item = g_intern_string(item);
    if (!g_ptr_array_find(items, item, NULL))
        g_ptr_array_add(items, (void *)item);
}

/* Refusals. */

char *words_divergence(const Constraint *constraint)
{
    const char *lines = cite_both(constraint->from->node, constraint->to->node);
    return g_strdup_printf(
        "The threads do not all pass equally often between the uses of %s on %s, so a barrier "
        "there would diverge. Let the whole block run that loop or call, and test inside it which "
        "threads have work.",
        constraint->from->variable->name, lines);
}

static char *between_blocks(const Constraint *constraint, const char *lines)
{
    const char *name = constraint->from->variable->name;
    if ((constraint->collision->reach & REACH_GRID) != 0)
        return g_strdup_printf("Threads of different blocks meet on %s (%s), and a barrier orders "
                               "only one block. Put the later use in a second kernel, or write to "
                               "a second buffer.",
                               name, lines);
    return g_strdup_printf("Nothing in the code keeps different blocks apart on %s (%s), so a "
                           "barrier would hold only for a launch of one block. Put the later use "
                           "in a second kernel, or write to a second buffer.",
                           name, lines);
}

char *words_obstacle(const Constraint *constraint, const char *detail)
{
    const char *name = constraint->from->variable->name;
    const Node *from = node_statement(constraint->from->operation);
    const Node *to = node_statement(constraint->to->operation);
    const char *lines = cite_both(constraint->from->node, constraint->to->node);
    if (constraint->width == WIDTH_GRID)
        return between_blocks(constraint, lines);
    if (constraint->mistake != NULL || detail != NULL)
        return g_strdup_printf("Order alone does not repair %s (%s). %s.", name, lines,
                               detail != NULL ? detail : constraint->mistake);
    if (constraint_is_overwrite(constraint) && node_contains(from, to))
        return g_strdup_printf(
            "One statement (%s) reads an element of %s that another thread "
            "overwrites, and no barrier fits inside it. The read must be staged.",
            lines, name);
    const char *doubt =
        node_unsound(from) != NULL ? node_unsound(from) : uniform_unknown_entry(from);
    if (doubt != NULL)
        return g_strdup_printf("The uses of %s on %s cannot be edited safely: %s.", name, lines,
                               doubt);
    if (!from->exact && span_equal(from->span, to->span))
        return g_strdup_printf("The barrier for %s belongs inside the macro on %s, where it would "
                               "change the macro's other uses too. Expand it there, or turn it "
                               "into a __device__ function, and repair again.",
                               name, lines);
    return words_divergence(constraint);
}

char *words_divergent_barrier(const Node *barrier)
{
    return g_strdup_printf("Not every thread reaches the barrier on %s equally often, so it "
                           "orders nothing, and it cannot simply be moved. Let the whole block run "
                           "the code around it, and test inside which threads have work.",
                           cite(barrier));
}

char *words_already_ordered(const Collision *collision)
{
    const char *lines = cite_both(collision->first->node, collision->second->node);
    const bool may_span_blocks = (collision->reach & REACH_GRID) != 0;
    return g_strdup_printf("No further barrier can come between the uses of %s on %s. %s",
                           collision->first->variable->name, lines,
                           may_span_blocks
                               ? "Either the threads are in different blocks, which takes a second "
                                 "kernel, or a barrier that is there does not hold them all."
                               : "Either they are in one statement, or a barrier that is there "
                                 "does not hold all the threads.");
}

char *words_rivals(const Race *race)
{
    return g_strdup_printf(
        "The threads compete for %s, and none of them is meant to go first. They "
        "run the same code, so no barrier comes between them.",
        race->variable->name);
}

/* Code. */

/* "cg::sync" if the kernel synchronises its groups through that function; else NULL. */
static char *free_sync_name(const Kernel *kernel)
{
    FOR_EACH_NODE (call, kernel->body) {
        if (call->kind == NODE_CALL && g_strcmp0(call->name, "sync") == 0 && call->exact &&
            call->call != CALL_USER) {
            g_autofree char *text = node_text(call);
            return call->has_object ? NULL : g_strndup(text, strcspn(text, "( "));
        }
    }
    return NULL;
}

char *words_barrier(const InsertionPoint *point)
{
    if (point->group == NULL)
        return g_strdup(point->width == WIDTH_BLOCK ? "__syncthreads();" : "__syncwarp();");
    g_autofree char *function = free_sync_name(point->statement->kernel);
    return function != NULL ? g_strdup_printf("%s(%s);", function, point->group->name)
                            : g_strdup_printf("%s.sync();", point->group->name);
}

char *words_comment(const Ordering *ordering, const InsertionPoint *point)
{
    g_autofree Marks *others = marks_new(ordering->race->kernel);
    FOR_EACH_VALUE (const InsertionPoint, other, ordering->points)
        if (other != point)
            point_mark(other, others);
    g_autoptr(GPtrArray) served = ordering_served_by(ordering, point);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool reads = false, writes = false, opaque = false;
    FOR_EACH (const Constraint, constraint, served) {
        if (point->staged ? !constraint_is_overwrite(constraint)
                          : !constraint_is_open(constraint, others))
            continue;
        bool beside = span_equal(node_frame(constraint->from->node)->span,
                                 node_frame(point->statement)->span);
        add_once(names,
                 beside ? lift_written_name(constraint->from) : constraint->from->variable->name);
        opaque |= constraint->from->in_library;
        *(constraint->from->kind == ACCESS_READ ? &reads : &writes) = true;
    }
    if (names->len == 0)
        return NULL;
    g_autofree char *list = listed(names);
    const char *uses = opaque || (reads && writes) ? "uses of" : reads ? "reads of" : "writes to";
    return g_strdup_printf("wait for the %s %s", uses, list);
}

/* Candidates. */

static char *barrier_names(const Ordering *ordering)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points) {
        g_autofree char *barrier = words_barrier(point);
        add_once(names, g_strchomp(g_strdelimit(barrier, ";", ' ')));
    }
    return listed(names);
}

static char *places_of(const GArray *points)
{
    const InsertionPoint *first = &g_array_index(points, InsertionPoint, 0),
                         *last = first + points->len - 1;
    if (points->len > 2 && point_line(first) == point_line(last))
        return g_strdup_printf("in %u places on %s", points->len, point_line(first));
    if (points->len > 2)
        return g_strdup_printf("in %u places, from %s to %s", points->len, point_line(first),
                               point_line(last));
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    FOR_EACH_VALUE (const InsertionPoint, point, points) {
        g_autofree char *place =
            g_strdup_printf("%s %s", point->after ? "after" : "before", point_line(point));
        add_once(places, place);
    }
    return listed(places);
}

static bool has_warp_barrier(const Ordering *ordering)
{
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points)
        if (point->width <= WIDTH_WARP)
            return true;
    return false;
}

/* What the plan needs of a launch that the code cannot prove; or NULL. */
static const char *proviso(const Ordering *ordering)
{
    const Kernel *kernel = ordering->race->kernel;
    if (!has_warp_barrier(ordering))
        return ordering_leans_on_barrier(ordering) ? "the barrier beside it does not diverge"
                                                   : NULL;
    if (group_rows_are_warps(kernel))
        return "each row of the block is one warp (blockDim.x == 32)";
    FOR_EACH (const Constraint, constraint, ordering->wanted)
        if (constraint_fits_warp_by_chance(constraint->race, constraint->collision))
            return "no more than 32 threads ever get there";
    if (ordering->approach.trusts_warps)
        return "each warp stays within its own slice";
    return group_divides_grid(kernel) ? "blockDim.x is a multiple of 32" : NULL;
}

char *words_summary(const Ordering *ordering)
{
    const GArray *points = ordering->points;
    bool stages = false, reshapes = false;
    FOR_EACH_VALUE (const InsertionPoint, point, points) {
        stages |= point->staged;
        reshapes |= point->shape != POINT_PLAIN;
    }
    g_autofree char *barriers = barrier_names(ordering);
    GString *text = g_string_new(NULL);
    if (stages)
        g_string_append_printf(text, "stage the reads of %s; ", ordering->race->variable->name);
    if (ordering->moved->len > 0)
        g_string_append_printf(text, "replace the divergent barrier on %s; ",
                               cite(ordering->moved->pdata[0]));
    g_autofree char *places = places_of(points);
    g_string_append_printf(text, "add %s %s", barriers, places);
    if (reshapes)
        g_string_append(text, ", outside the branch");
    if (proviso(ordering) != NULL)
        g_string_append_printf(text, ", provided that %s", proviso(ordering));
    return g_string_free(text, false);
}

char *words_reason(const Ordering *ordering)
{
    const Constraint *constraint = NULL;
    FOR_EACH (const Constraint, wanted, ordering->wanted)
        if (wanted->race == ordering->race &&
            (constraint == NULL ||
             (wanted->from_anchor != NULL && constraint_is_overwrite(wanted))))
            constraint = wanted;
    g_assert(constraint != NULL);
    bool narrow = true;
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points)
        narrow &= point->width <= WIDTH_WARP;
    return g_strdup_printf(
        "The %s of %s on %s must be over before another thread's %s on %s%s. %s",
        constraint->from->kind == ACCESS_READ ? "read" : "write", ordering->race->variable->name,
        cite(constraint->from->node), constraint->to->kind == ACCESS_READ ? "read" : "write",
        cite(constraint->to->node), constraint->loop != NULL ? " in the next iteration" : "",
        narrow ? "The code keeps those threads within one warp, so only they wait."
        : ordering->approach.follows_code
            ? "It is reached as often as a barrier that is there, or missed only by leaving the "
              "kernel."
            : "Every thread of the block reaches the barrier equally often.");
}

char *words_cost(const Ordering *ordering)
{
    unsigned count = ordering->points->len - MIN(ordering->moved->len, ordering->points->len);
    bool repeats = false, narrow = true;
    FOR_EACH_VALUE (const InsertionPoint, point, ordering->points) {
        narrow &= point->width <= WIDTH_WARP;
        for (const Node *node = point->statement->parent; node != NULL; node = node->parent)
            repeats |= node_is_loop(node);
    }
    if (count == 0)
        return g_strdup("no more barriers");
    return g_strdup_printf("%u more %sbarrier%s%s", count, narrow ? "warp " : "",
                           count == 1 ? "" : "s", repeats ? ", inside a loop" : "");
}
