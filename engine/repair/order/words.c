/* A refusal names the variable and the lines, gives the reason, and ends with what to do instead.
 */
#include "engine/repair/order/words.h"

#include <string.h>

#include "engine/analysis/group.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/order/lift.h"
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

char *words_divergence(const Demand *demand)
{
    const char *lines = cite_both(demand->from->node, demand->to->node);
    return g_strdup_printf(
        "The threads do not all pass equally often between the uses of %s on %s, so a barrier "
        "there would diverge. Let the whole block run that loop or call, and test inside it which "
        "threads have work.",
        demand->from->variable->name, lines);
}

static char *between_blocks(const Demand *demand, const char *lines)
{
    const char *name = demand->from->variable->name;
    if ((demand->collision->reach & REACH_GRID) != 0)
        return g_strdup_printf("Threads of different blocks meet on %s (%s), and a barrier orders "
                               "only one block. Put the later use in a second kernel, or write to "
                               "a second buffer.",
                               name, lines);
    return g_strdup_printf("Nothing in the code keeps different blocks apart on %s (%s), so a "
                           "barrier would hold only for a launch of one block. Put the later use "
                           "in a second kernel, or write to a second buffer.",
                           name, lines);
}

char *words_obstacle(const Demand *demand, const char *detail)
{
    const char *name = demand->from->variable->name;
    const Node *from = node_statement(demand->from->operation);
    const Node *to = node_statement(demand->to->operation);
    const char *lines = cite_both(demand->from->node, demand->to->node);
    if (demand->width == WIDTH_GRID)
        return between_blocks(demand, lines);
    if (demand->mistake != NULL || detail != NULL)
        return g_strdup_printf("Order alone does not repair %s (%s). %s.", name, lines,
                               detail != NULL ? detail : demand->mistake);
    if (demand_is_overwrite(demand) && node_contains(from, to))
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
    return words_divergence(demand);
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

char *words_barrier(const Gap *gap)
{
    if (gap->group == NULL)
        return g_strdup(gap->width == WIDTH_BLOCK ? "__syncthreads();" : "__syncwarp();");
    g_autofree char *function = free_sync_name(gap->statement->kernel);
    return function != NULL ? g_strdup_printf("%s(%s);", function, gap->group->name)
                            : g_strdup_printf("%s.sync();", gap->group->name);
}

char *words_comment(const Ordering *ordering, const Gap *gap)
{
    g_autofree Marks *others = marks_new(ordering->race->kernel);
    FOR_EACH_VALUE (const Gap, other, ordering->gaps)
        if (other != gap)
            gap_mark(other, others);
    g_autoptr(GPtrArray) served = ordering_served_by(ordering, gap);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool reads = false, writes = false, opaque = false;
    FOR_EACH (const Demand, demand, served) {
        if (gap->staged ? !demand_is_overwrite(demand) : !demand_is_open(demand, others))
            continue;
        bool beside =
            span_equal(node_frame(demand->from->node)->span, node_frame(gap->statement)->span);
        add_once(names, beside ? lift_written_name(demand->from) : demand->from->variable->name);
        opaque |= demand->from->in_library;
        *(demand->from->kind == ACCESS_READ ? &reads : &writes) = true;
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
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps) {
        g_autofree char *barrier = words_barrier(gap);
        add_once(names, g_strchomp(g_strdelimit(barrier, ";", ' ')));
    }
    return listed(names);
}

static char *places_of(const GArray *gaps)
{
    const Gap *first = &g_array_index(gaps, Gap, 0), *last = first + gaps->len - 1;
    if (gaps->len > 2 && gap_line(first) == gap_line(last))
        return g_strdup_printf("in %u places on %s", gaps->len, gap_line(first));
    if (gaps->len > 2)
        return g_strdup_printf("in %u places, from %s to %s", gaps->len, gap_line(first),
                               gap_line(last));
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    FOR_EACH_VALUE (const Gap, gap, gaps) {
        g_autofree char *place =
            g_strdup_printf("%s %s", gap->after ? "after" : "before", gap_line(gap));
        add_once(places, place);
    }
    return listed(places);
}

static bool has_warp_barrier(const Ordering *ordering)
{
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps)
        if (gap->width <= WIDTH_WARP)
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
    FOR_EACH (const Demand, demand, ordering->wanted)
        if (demand_fits_warp_by_chance(demand->race, demand->collision))
            return "no more than 32 threads ever get there";
    if (ordering->approach.trusts_warps)
        return "each warp stays within its own slice";
    return group_divides_grid(kernel) ? "blockDim.x is a multiple of 32" : NULL;
}

char *words_summary(const Ordering *ordering)
{
    const GArray *gaps = ordering->gaps;
    bool stages = false, reshapes = false;
    FOR_EACH_VALUE (const Gap, gap, gaps) {
        stages |= gap->staged;
        reshapes |= gap->shape != GAP_PLAIN;
    }
    g_autofree char *barriers = barrier_names(ordering);
    GString *text = g_string_new(NULL);
    if (stages)
        g_string_append_printf(text, "stage the reads of %s; ", ordering->race->variable->name);
    if (ordering->moved->len > 0)
        g_string_append_printf(text, "replace the divergent barrier on %s; ",
                               cite(ordering->moved->pdata[0]));
    g_autofree char *places = places_of(gaps);
    g_string_append_printf(text, "add %s %s", barriers, places);
    if (reshapes)
        g_string_append(text, ", outside the branch");
    if (proviso(ordering) != NULL)
        g_string_append_printf(text, ", provided that %s", proviso(ordering));
    return g_string_free(text, false);
}

char *words_reason(const Ordering *ordering)
{
    const Demand *demand = NULL;
    FOR_EACH (const Demand, wanted, ordering->wanted)
        if (wanted->race == ordering->race &&
            (demand == NULL || (wanted->from_anchor != NULL && demand_is_overwrite(wanted))))
            demand = wanted;
    g_assert(demand != NULL);
    bool narrow = true;
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps)
        narrow &= gap->width <= WIDTH_WARP;
    return g_strdup_printf(
        "The %s of %s on %s must be over before another thread's %s on %s%s. %s",
        demand->from->kind == ACCESS_READ ? "read" : "write", ordering->race->variable->name,
        cite(demand->from->node), demand->to->kind == ACCESS_READ ? "read" : "write",
        cite(demand->to->node), demand->loop != NULL ? " in the next iteration" : "",
        narrow ? "The code keeps those threads within one warp, so only they wait."
        : ordering->approach.follows_code
            ? "It is reached as often as a barrier that is there, or missed only by leaving the "
              "kernel."
            : "Every thread of the block reaches the barrier equally often.");
}

char *words_cost(const Ordering *ordering)
{
    unsigned count = ordering->gaps->len - MIN(ordering->moved->len, ordering->gaps->len);
    bool repeats = false, narrow = true;
    FOR_EACH_VALUE (const Gap, gap, ordering->gaps) {
        narrow &= gap->width <= WIDTH_WARP;
        for (const Node *node = gap->statement->parent; node != NULL; node = node->parent)
            repeats |= node_is_loop(node);
    }
    if (count == 0)
        return g_strdup("no more barriers");
    return g_strdup_printf("%u more %sbarrier%s%s", count, narrow ? "warp " : "",
                           count == 1 ? "" : "s", repeats ? ", inside a loop" : "");
}
