/* A weighted set cover, solved by branch and bound: take the open constraint with the fewest
 * points, and try each of them, the most useful first. The first descent is the greedy answer, so
 * the search can be cut off on a huge kernel and still have one. The weights put the number of
 * barriers first, then untouched branches, narrow scope and shallow loops, and last the place where
 * a person would write it. */
#include "engine/repair/barrier/cover.h"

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
    const GArray *points, *constraints;
    bool *closes; /* by point, then by constraint */
    unsigned *costs;
};

static bool closes(const Cover *cover, unsigned point, const Constraint *constraint)
{
    return cover->closes[point * cover->constraints->len +
                         (constraint - (Constraint *)(void *)cover->constraints->data)];
}

/* A function that holds both accesses is mended for all its callers. */
static const Node *natural_frame(const Constraint *constraint)
{
    const Node *from = constraint->from->operation, *to = constraint->to->operation;
    if (span_equal(node_frame(from)->span, node_frame(to)->span))
        return node_frame(from);
    return node_frame(constraint->loop != NULL ? constraint->loop : node_common_ancestor(from, to));
}

/* People put a barrier at the end of a loop, right after a store, or right before an overwrite. A
 * library's store may go on until a later wait, so its barrier goes right before the next use. */
static unsigned misplacement(const InsertionPoint *point, const Constraint *constraint)
{
    if (!span_equal(node_frame(point->statement)->span, natural_frame(constraint)->span))
        return COST_OTHER_FUNCTION;
    unsigned natural = constraint->from->operation->id;
    if (constraint->loop != NULL && node_frame(constraint->loop) == natural_frame(constraint))
        natural = node_end_id(constraint->loop);
    else if (constraint->from->kind == ACCESS_READ || constraint->from->in_library ||
             constraint->loop != NULL)
        natural = constraint->to->operation->id;
    return MIN((unsigned)ABS((int)point_id(point) - (int)natural), COST_FARTHEST);
}

static unsigned base_cost(const InsertionPoint *point)
{
    unsigned cost = COST_BARRIER + COST_WIDTH * g_bit_storage(point->width);
    for (const Node *node = point->statement->parent; node != NULL; node = node->parent)
        cost += node_is_loop(node) ? COST_LOOP : 0;
    return point->shape == POINT_PLAIN ? cost : cost + COST_RESHAPING;
}

Cover *cover_new(const GArray *points, const GArray *constraints)
{
    Cover *cover = g_new(Cover, 1);
    *cover = (Cover){points, constraints, g_new0(bool, (gsize)points->len * constraints->len),
                     g_new0(unsigned, points->len)};
    for (unsigned g = 0; g < points->len; g++) {
        const InsertionPoint *point = &g_array_index(points, InsertionPoint, g);
        g_autofree Marks *marks = marks_new(point->statement->kernel);
        point_mark(point, marks);
        unsigned nearest = COST_OTHER_FUNCTION;
        for (unsigned d = 0; d < constraints->len; d++) {
            const Constraint *constraint = &g_array_index(constraints, Constraint, d);
            if (constraint->mistake != NULL || constraint_is_open(constraint, marks))
                continue;
            cover->closes[g * constraints->len + d] = true;
            nearest = MIN(nearest, misplacement(point, constraint));
        }
        cover->costs[g] = base_cost(point) + nearest;
    }
    return cover;
}

void cover_free(Cover *cover)
{
    g_free(cover->closes);
    g_free(cover->costs);
    g_free(cover);
}

static unsigned count_points(const Cover *cover, const Constraint *constraint)
{
    unsigned count = 0;
    for (unsigned point = 0; point < cover->points->len; point++)
        count += closes(cover, point, constraint);
    return count;
}

bool cover_is_possible(const Cover *cover, const Constraint *constraint)
{
    return count_points(cover, constraint) > 0;
}

typedef struct {
    const Cover *cover;
    GArray *path, *best; /* unsigned: points */
    guint64 best_cost;
    unsigned steps;
} Search;

/* One way to close a constraint, and the constraints that it leaves. */
typedef struct {
    unsigned point, cost;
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
    const Constraint *hardest = open->pdata[0];
    FOR_EACH (const Constraint, constraint, open)
        if (count_points(cover, constraint) < count_points(cover, hardest))
            hardest = constraint;
    GArray *options = g_array_new(false, false, sizeof(Option));
    g_array_set_clear_func(options, (GDestroyNotify)option_clear);
    for (unsigned point = 0; point < cover->points->len; point++) {
        if (!closes(cover, point, hardest))
            continue;
        Option option = {point, cover->costs[point], g_ptr_array_new()};
        FOR_EACH (const Constraint, constraint, open)
            if (!closes(cover, point, constraint))
                g_ptr_array_add(option.left, (void *)constraint);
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
        FOR_EACH (const Constraint, constraint, other->left)
            as_good = as_good && !closes(cover, option->point, constraint);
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
        g_array_append_val(search->path, option->point);
        descend(search, option->left, cost + option->cost);
        g_array_set_size(search->path, search->path->len - 1);
    }
}

void cover_choose(const Cover *cover, const GPtrArray *wanted, GArray *chosen)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GArray) best = g_array_new(false, false, sizeof(unsigned));
    descend(&(Search){cover, path, best, G_MAXUINT64, 0}, wanted, 0);
    FOR_EACH_VALUE (const unsigned, point, best)
        g_array_append_val(chosen, g_array_index(cover->points, InsertionPoint, *point));
}
