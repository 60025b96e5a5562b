/* A detector says that two accesses met, but not by which way: in one iteration, or round which
 * loop. Each way is a constraint of its own. The subscripts rule some out and make others certain,
 * and the rest are doubtful: a plan may leave them, and let the run decide. A way that the run did
 * not take is still a constraint, so a loop that ran once gets the barrier that its second round
 * needs. */
#include "engine/repair/barrier/constraint.h"

#include "engine/analysis/dependence.h"
#include "engine/analysis/group.h"
#include "engine/analysis/induction.h"
#include "engine/analysis/uniform.h"
#include "engine/diagnose/index.h"
#include "engine/model/each.h"
#include "engine/repair/barrier/precedence.h"

struct Marks {
    unsigned node_count;
    guint16 width[][MOMENT_COUNT];
};

Marks *marks_new(const Kernel *kernel)
{
    Marks *marks = g_malloc0(sizeof *marks + kernel->nodes->len * sizeof marks->width[0]);
    marks->node_count = kernel->nodes->len;
    return marks;
}

void marks_set(Marks *marks, const Node *node, FlowMoment moment, unsigned width)
{
    g_assert(node->id < marks->node_count);
    marks->width[node->id][moment] = MAX(marks->width[node->id][moment], width);
}

/* Ways. */

typedef struct {
    const Constraint *constraint;
    const Marks *marks;
} Walk;

static bool holds_both(const Node *loop, const Constraint *constraint)
{
    return node_repeats(loop, constraint->from->operation) &&
           node_repeats(loop, constraint->to->operation);
}

/* Where each iteration starts. */
static const Node *loop_head(const Node *loop)
{
    return loop->kind == NODE_DO || loop->condition == NULL ? loop->body : loop->condition;
}

static bool is_honoured(const Constraint *constraint, const Node *node)
{
    if (node->kind != NODE_CALL || g_ptr_array_find((GPtrArray *)constraint->ignored, node, NULL))
        return false;
    unsigned width = group_barrier_width(node);
    if (node->call == CALL_WARP_BARRIER && width == 0)
        width = WIDTH_WARP;
    return width >= constraint->honours;
}

static bool is_marked(const Walk *walk, const Node *node, FlowMoment moment)
{
    return walk->marks != NULL && walk->marks->width[node->id][moment] >= walk->constraint->width;
}

static bool ends_walk(const Node *node, FlowMoment moment, const void *data)
{
    const Walk *walk = data;
    const Constraint *constraint = walk->constraint;
    if (is_marked(walk, node, moment))
        return true;
    if (moment == MOMENT_RUN)
        return is_honoured(constraint, node);
    if (moment == MOMENT_LEAVE)
        return node == constraint->loop;
    const Node *loop = node->parent;
    return moment == MOMENT_ENTER && constraint->loop == NULL && loop != NULL &&
           holds_both(loop, constraint) && node == loop_head(loop);
}

static Flow *walk_from(const Walk *walk, const Node *node, FlowMoment moment)
{
    return flow_from(node, moment, &(FlowRules){ends_walk, walk, .together = true});
}

static const Node *reading_arm(const Constraint *constraint)
{
    return node_child_towards(constraint->fork, constraint->to->operation);
}

/* The threads of the other arm have not been through a barrier when this one starts. */
static Flow *first_leg(const Walk *walk)
{
    const Constraint *constraint = walk->constraint;
    if (constraint->from_anchor != NULL)
        return walk_from(walk, constraint->from_anchor, MOMENT_ENTER);
    if (constraint->fork != NULL)
        return walk_from(walk, reading_arm(constraint), MOMENT_ENTER);
    return walk_from(walk, constraint->from->operation, MOMENT_RUN);
}

Flow *constraint_flow(const Constraint *constraint)
{
    Constraint anywhere = *constraint;
    if (constraint->loop != NULL)
        anywhere.loop = constraint->race->kernel->body;
    return first_leg(&(Walk){&anywhere, NULL});
}

static bool arrives(const Flow *flow, const Constraint *constraint)
{
    return constraint->to_anchor != NULL ? flow_has(flow, constraint->to_anchor, MOMENT_ENTER)
                                         : flow_has(flow, constraint->to->operation, MOMENT_RUN);
}

bool constraint_is_open(const Constraint *constraint, const Marks *marks)
{
    Walk walk = {constraint, marks};
    if (constraint->from_anchor != NULL && is_marked(&walk, constraint->from_anchor, MOMENT_ENTER))
        return false;
    if (constraint->from_anchor == NULL && constraint->fork != NULL &&
        is_marked(&walk, reading_arm(constraint), MOMENT_ENTER))
        return false;
    g_autofree Flow *first = first_leg(&walk);
    if (constraint->loop == NULL)
        return arrives(first, constraint);
    const Node *head = loop_head(constraint->loop);
    if (!flow_has(first, head, MOMENT_ENTER) || is_marked(&walk, head, MOMENT_ENTER))
        return false;
    g_autofree Flow *second = walk_from(&walk, head, MOMENT_ENTER);
    return (head == constraint->to_anchor) || arrives(second, constraint);
}

bool constraint_is_overwrite(const Constraint *constraint)
{
    return constraint->loop == NULL && constraint->from->kind == ACCESS_READ &&
           !constraint->from->in_library;
}

/* Collisions. */

/* Less than a warp can be synchronised only through a tile that the kernel has. */
static unsigned narrowest_barrier(const Kernel *kernel, unsigned needed)
{
    unsigned width = MAX(needed, WIDTH_WARP);
    FOR_EACH (const Variable, variable, kernel->variables)
        if (group_variable_width(variable) >= needed)
            width = MIN(width, group_variable_width(variable));
    return width;
}

/* Whether a test around the node, or one that may leave before it, depends on a named constant. */
static bool is_guarded_by_name(const Node *node)
{
    FOR_EACH_NODE (branch, node->kernel->body) {
        if (branch->id > node->id || branch->condition == NULL)
            continue;
        const bool is_exit = branch->kind == NODE_IF && flow_final_jump(branch->body) != NULL;
        if ((is_exit || node_contains(branch, node)) &&
            value_uses_named_constant(branch->condition))
            return true;
    }
    return false;
}

static bool works_with_warps(const Kernel *kernel)
{
    FOR_EACH_NODE (node, kernel->body)
        if (node->kind == NODE_CALL &&
            (node->call == CALL_WARP_BARRIER || node->call == CALL_WARP_EXCHANGE))
            return true;
    return false;
}

bool constraint_fits_warp_by_chance(const Race *race, const Collision *collision)
{
    const Node *a = collision->first->node, *b = collision->second->node;
    return race->finding->kind != RACE_WARP_SYNCHRONOUS && !works_with_warps(race->kernel) &&
           (is_guarded_by_name(a) || is_guarded_by_name(b)) &&
           dependence_is_in_first_warp(collision->first) &&
           dependence_is_in_first_warp(collision->second);
}

static unsigned needed_width(const Race *race, const Collision *collision, const Reading *reading)
{
    const Access *a = collision->first, *b = collision->second;
    if ((collision->reach & REACH_GRID) != 0 || !dependence_stays_in_block(a, b))
        return WIDTH_GRID;
    const Kernel *kernel = a->node->kernel;
    if ((collision->reach & REACH_BLOCK) != 0 ||
        (!reading->trusts_warps &&
         (group_rows_are_warps(kernel) || constraint_fits_warp_by_chance(race, collision))))
        return WIDTH_BLOCK;
    return narrowest_barrier(
        kernel, dependence_width(a, b, narrowest_barrier(kernel, 2), reading->trusts_warps));
}

static bool moves_with(const Constraint *constraint, const Node *loop)
{
    return induction_moves(constraint->from, loop) || induction_moves(constraint->to, loop);
}

/* Whether all threads store to the same elements in each round. Whatever meets that store in
 * another round meets it in its own as well. */
static bool refills(const Access *write, const Node *loop)
{
    return !induction_moves(write, loop) &&
           uniform_control_width(write->operation, false, loop->body, NULL) >= WIDTH_BLOCK;
}

static bool is_doubtful(const Constraint *constraint, Answer in_step)
{
    const Access *write = constraint->from->kind != ACCESS_READ ? constraint->from : constraint->to;
    if (constraint->loop != NULL)
        return in_step == ANSWER_YES ? induction_moves(write, constraint->loop)
                                     : moves_with(constraint, constraint->loop);
    if (in_step == ANSWER_YES)
        return false;
    if (is_taken_in_turns(constraint->from->node) && is_taken_in_turns(constraint->to->node))
        return true;
    for (const Node *loop = constraint->from->operation; loop != NULL; loop = loop->parent)
        if (holds_both(loop, constraint) && moves_with(constraint, loop) && !refills(write, loop))
            return true;
    return constraint->fork != NULL;
}

static void add_if_open(GArray *constraints, Constraint constraint, Answer in_step)
{
    if (!constraint_is_open(&constraint, NULL))
        return;
    constraint.doubtful = is_doubtful(&constraint, in_step);
    if (constraint.mistake == NULL)
        constraint.mistake = precedence_mistake(&constraint);
    g_array_append_val(constraints, constraint);
}

static Constraint reversed(Constraint constraint)
{
    const Access *from = constraint.from;
    constraint.from = constraint.to;
    constraint.to = from;
    return constraint;
}

static void add_in_step(GArray *constraints, Constraint constraint, Answer in_step,
                        const Reading *reading)
{
    const Node *fork = flow_fork(constraint.from->operation, constraint.to->operation);
    if (fork == NULL) {
        add_if_open(constraints, constraint, in_step);
        add_if_open(constraints, reversed(constraint), in_step);
    } else if (uniform_value_width(fork->condition, reading->settled) < constraint.width) {
        constraint.fork = fork;
        precedence_orient_fork(&constraint);
        add_if_open(constraints, constraint, in_step);
    }
}

/* No must hold for every argument; a yes that takes odd ones, such as rows of no length, is none.
 */
static Answer meet_in_step(const Access *a, const Access *b)
{
    Meeting meeting = {THREADS_TWO, .rounds = ROUNDS_SAME, .trusts_slices = true};
    const Answer ever = dependence_test(a, b, meeting, NULL);
    meeting.is_concrete = true;
    return ever == ANSWER_YES && dependence_test(a, b, meeting, NULL) != ANSWER_YES ? ANSWER_UNKNOWN
                                                                                    : ever;
}

static void add_ways(GArray *constraints, Constraint constraint, const Reading *reading)
{
    unsigned before = constraints->len;
    Answer in_step = meet_in_step(constraint.from, constraint.to);
    for (const Node *loop = constraint.from->operation; loop != NULL; loop = loop->parent) {
        Constraint carried = constraint;
        carried.loop = loop;
        if (!holds_both(loop, &constraint))
            continue;
        add_if_open(constraints, carried, in_step);
        if (constraint.from != constraint.to)
            add_if_open(constraints, reversed(carried), in_step);
    }

    if (in_step != ANSWER_NO || constraints->len == before)
        add_in_step(constraints, constraint, in_step, reading);
    if (constraints->len == before + 1)
        g_array_index(constraints, Constraint, before).doubtful = false;
}

/* Where only lanes of one warp met, the warp barriers in the code are taken at their word, unless
 * that leaves no way for them to have met. */
void constraints_add(GArray *constraints, const Race *race, const Collision *collision,
                     const Reading *reading)
{
    Constraint constraint = {.race = race,
                             .collision = collision,
                             .from = collision->first,
                             .to = collision->second,
                             .width = needed_width(race, collision, reading),
                             .ignored = reading->ignored};
    unsigned before = constraints->len;
    if (collision->reach == REACH_WARP && constraint.width == WIDTH_BLOCK) {
        constraint.honours = 2;
        add_ways(constraints, constraint, reading);
    }
    constraint.honours = constraint.width;
    if (constraints->len == before)
        add_ways(constraints, constraint, reading);
}
