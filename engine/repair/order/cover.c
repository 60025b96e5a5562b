/* A weighted set cover, solved by branch and bound: take the open demand with the fewest gaps, and
 * try each of them, the most useful first. The first descent is the greedy answer, so the search
 * can be cut off on a huge kernel and still have one. The weights put the number of barriers first,
 * then untouched branches, narrow scope and shallow loops, and last the place where a person would
 * write it. */
#include "engine/repair/order/cover.h"

#include "engine/model/each.h"

enum {
    COST_BARRIER = 1000000,
    COST_RESHAPING = 1500000,
    COST_WIDTH = 20000, /* for each doubling */
    COST_LOOP = 10000,
    COST_OTHER_FUNCTION = 4000,
    COST_FARTHEST = 2000, /* it grows by one for each node */
    MOST_STEPS = 20000,
};

struct Cover {
    const GArray *gaps, *demands;
    bool *closes; /* by gap, then by demand */
    unsigned *costs;
};

static bool closes(const Cover *cover, unsigned gap, const Demand *demand)
{
    return cover
        ->closes[gap * cover->demands->len + (demand - (Demand *)(void *)cover->demands->data)];
}

/* A function that holds both accesses is mended for all its callers. */
static const Node *natural_frame(const Demand *demand)
{
    const Node *from = demand->from->operation, *to = demand->to->operation;
    if (span_equal(node_frame(from)->span, node_frame(to)->span))
        return node_frame(from);
    return node_frame(demand->loop != NULL ? demand->loop : node_common_ancestor(from, to));
}

/* People put a barrier at the end of a loop, right after a store, or right before an overwrite. A
 * library's store may go on until a later wait, so its barrier goes right before the next use. */
static unsigned misplacement(const Gap *gap, const Demand *demand)
{
    if (!span_equal(node_frame(gap->statement)->span, natural_frame(demand)->span))
        return COST_OTHER_FUNCTION;
    unsigned natural = demand->from->operation->id;
    if (demand->loop != NULL && node_frame(demand->loop) == natural_frame(demand))
        natural = node_end_id(demand->loop);
    else if (demand->from->kind == ACCESS_READ || demand->from->in_library || demand->loop != NULL)
        natural = demand->to->operation->id;
    return MIN((unsigned)ABS((int)gap_id(gap) - (int)natural), COST_FARTHEST);
}

static unsigned base_cost(const Gap *gap)
{
    unsigned cost = COST_BARRIER + COST_WIDTH * g_bit_storage(gap->width);
    for (const Node *node = gap->statement->parent; node != NULL; node = node->parent)
        cost += node_is_loop(node) ? COST_LOOP : 0;
    return gap->shape == GAP_PLAIN ? cost : cost + COST_RESHAPING;
}

Cover *cover_new(const GArray *gaps, const GArray *demands)
{
    Cover *cover = g_new(Cover, 1);
    *cover = (Cover){gaps, demands, g_new0(bool, (gsize)gaps->len * demands->len),
                     g_new0(unsigned, gaps->len)};
    for (unsigned g = 0; g < gaps->len; g++) {
        const Gap *gap = &g_array_index(gaps, Gap, g);
        g_autofree Marks *marks = marks_new(gap->statement->kernel);
        gap_mark(gap, marks);
        unsigned nearest = COST_OTHER_FUNCTION;
        for (unsigned d = 0; d < demands->len; d++) {
            const Demand *demand = &g_array_index(demands, Demand, d);
            if (demand->mistake != NULL || demand_is_open(demand, marks))
                continue;
            cover->closes[g * demands->len + d] = true;
            nearest = MIN(nearest, misplacement(gap, demand));
        }
        cover->costs[g] = base_cost(gap) + nearest;
    }
    return cover;
}

void cover_free(Cover *cover)
{
    g_free(cover->closes);
    g_free(cover->costs);
    g_free(cover);
}

static unsigned count_gaps(const Cover *cover, const Demand *demand)
{
    unsigned count = 0;
    for (unsigned gap = 0; gap < cover->gaps->len; gap++)
        count += closes(cover, gap, demand);
    return count;
}

bool cover_is_possible(const Cover *cover, const Demand *demand)
{
    return count_gaps(cover, demand) > 0;
}

typedef struct {
    const Cover *cover;
    GArray *path, *best; /* unsigned: gaps */
    guint64 best_cost;
    unsigned steps;
} Search;

/* One way to close a demand, and the demands that it leaves. */
typedef struct {
    unsigned gap, cost;
    GPtrArray *left;
} Option;

static void option_clear(Option *option)
{
    g_ptr_array_unref(option->left);
}

static int compare_options(const void *left, const void *right)
{
    const Option *a = left, *b = right;
    return a->left->len != b->left->len ? (int)a->left->len - (int)b->left->len
                                        : (int)a->cost - (int)b->cost;
}

static GArray *options_for(const Cover *cover, const GPtrArray *open)
{
    const Demand *hardest = open->pdata[0];
    FOR_EACH (const Demand, demand, open)
        if (count_gaps(cover, demand) < count_gaps(cover, hardest))
            hardest = demand;
    GArray *options = g_array_new(false, false, sizeof(Option));
    g_array_set_clear_func(options, (GDestroyNotify)option_clear);
    for (unsigned gap = 0; gap < cover->gaps->len; gap++) {
        if (!closes(cover, gap, hardest))
            continue;
        Option option = {gap, cover->costs[gap], g_ptr_array_new()};
        FOR_EACH (const Demand, demand, open)
            if (!closes(cover, gap, demand))
                g_ptr_array_add(option.left, (void *)demand);
        g_array_append_val(options, option);
    }
    g_array_sort(options, compare_options);
    return options;
}

/* Whether an earlier option closes all that this one does, for no more. */
static bool is_dominated(const Cover *cover, const GArray *options, const Option *option)
{
    for (const Option *other = (Option *)(void *)options->data; other < option; other++) {
        bool as_good = other->cost <= option->cost;
        FOR_EACH (const Demand, demand, other->left)
            as_good = as_good && !closes(cover, option->gap, demand);
        if (as_good)
            return true;
    }
    return false;
}

static void descend(Search *search, const GPtrArray *open, guint64 cost)
{
    if (open->len == 0 && cost < search->best_cost) {
        search->best_cost = cost;
        g_array_set_size(search->best, 0);
        g_array_append_vals(search->best, search->path->data, search->path->len);
    }
    if (open->len == 0 || cost + COST_BARRIER >= search->best_cost)
        return;
    g_autoptr(GArray) options = options_for(search->cover, open);
    FOR_EACH_VALUE (const Option, option, options) {
        if (++search->steps > MOST_STEPS && search->best->len > 0)
            return;
        if (is_dominated(search->cover, options, option))
            continue;
        g_array_append_val(search->path, option->gap);
        descend(search, option->left, cost + option->cost);
        g_array_set_size(search->path, search->path->len - 1);
    }
}

void cover_choose(const Cover *cover, const GPtrArray *wanted, GArray *chosen)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GArray) best = g_array_new(false, false, sizeof(unsigned));
    descend(&(Search){cover, path, best, G_MAXUINT64, 0}, wanted, 0);
    FOR_EACH_VALUE (const unsigned, gap, best)
        g_array_append_val(chosen, g_array_index(cover->gaps, Gap, *gap));
}
