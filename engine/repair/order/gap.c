/* A barrier may stand where all the threads of its group arrive equally often. Where they do not,
 * the reason is sought among the few that an edit can remove: enclosing branches, one early exit,
 * or a strided loop's ragged end. An edit changes every copy of a function, in every kernel, so the
 * place must have the same shape in all of them. */
#include "engine/repair/order/gap.h"

#include "engine/analysis/group.h"
#include "engine/analysis/induction.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"
#include "engine/repair/order/hoist.h"
#include "engine/source/cite.h"
#include "engine/source/program.h"

unsigned gap_id(const Gap *gap)
{
    return gap->after ? node_end_id(gap->statement) : gap->statement->id;
}

const char *gap_line(const Gap *gap)
{
    const Span span = gap->statement->span;
    const SourceFile *file = node_file(gap->statement);
    return gap->after ? cite_line(gap->statement->kernel->program->sources, span.file,
                                  source_file_origin(file, source_file_line_at(file, span.end)))
                      : cite(gap->statement);
}

const Node *gap_home(const Gap *gap)
{
    return gap->shape == GAP_PLAIN ? gap->statement : gap->outer;
}

const Node *gap_locals_home(const Gap *gap)
{
    return gap->shape == GAP_IN_STRIDES ? node_child(gap->outer->body, 0) : gap_home(gap);
}

/* Shapes. */

bool gap_is_at_edge(const Node *statement, bool after)
{
    const Node *block = statement->parent;
    return block->kind != NODE_BLOCK ||
           statement == node_child(block, after ? block->children->len - 1 : 0);
}

static bool is_plain_branch(const Node *node)
{
    return node->kind == NODE_IF && node->exact && node->init == NULL &&
           node->condition->kind >= NODE_NAME && node->condition->exact;
}

/* Threads that jump out of the first half would miss the barrier; leaving the kernel is fine. */
static bool jumps_out_before(const Node *outer, unsigned id)
{
    FOR_EACH_NODE (jump, outer) {
        const Node *scope = flow_jump_scope(jump);
        bool quits = jump->kind == NODE_RETURN && scope == outer->kernel->body;
        if (scope != NULL && !quits && !node_contains(outer, scope) && jump->id < id)
            return true;
    }
    return false;
}

/* Opened again without its own `else`, it would take that of the branch around it. */
static bool would_take_else(const Node *branch, const Gap *gap)
{
    const Node *around = branch->parent;
    return branch->otherwise != NULL && node_contains(branch->otherwise, gap->statement) &&
           around->kind == NODE_IF && branch == around->body && around->otherwise != NULL;
}

static const Node *branch_to_split(const Gap *gap, const GPtrArray *settled)
{
    for (const Node *node = gap->statement->parent; node != node_frame(node); node = node->parent) {
        if (node->kind != NODE_BLOCK && !is_plain_branch(node))
            return NULL;
        if (node->kind == NODE_IF &&
            uniform_control_width(node, false, NULL, settled) >= gap->width)
            return jumps_out_before(node, gap_id(gap)) ? NULL : node;
        if (would_take_else(node, gap))
            return NULL;
    }
    return NULL;
}

const Node *gap_exit_jump(const Node *statement)
{
    if (!is_plain_branch(statement) || statement->otherwise != NULL)
        return NULL;
    const Node *body = statement->body;
    if (body->kind == NODE_BLOCK && body->children->len == 1)
        body = node_child(body, 0);
    return body->kind != NODE_GOTO && flow_jump_scope(body) != NULL ? body : NULL;
}

/* A thread that has broken out will go on running what stands above the break, until the loop's
 * own test ends it. */
static bool can_idle_after(const Node *exit)
{
    const Node *loop = exit->parent->parent;
    if (loop->kind != NODE_FOR || loop->init == NULL || loop->init->kind != NODE_DECLARATION ||
        loop->condition == NULL || loop->condition->is_constant ||
        node_has_effects(loop->condition))
        return false;
    FOR_EACH (const Node, above, exit->parent->children)
        if (above->id < exit->id && (above->kind != NODE_DECLARATION || !hoist_is_harmless(above)))
            return false;
    FOR_EACH (const Access, store, loop->kernel->accesses)
        if (store->kind != ACCESS_READ && loop->step != NULL &&
            node_contains(loop->step, store->operation) &&
            !span_contains(loop->init->extent, store->variable->span))
            return false;
    return true;
}

static bool is_uniform_without(const Gap *gap, const Node *excused, const GPtrArray *settled)
{
    g_autoptr(GPtrArray) wider = g_ptr_array_new();
    g_ptr_array_extend(wider, (GPtrArray *)settled, NULL, NULL);
    g_ptr_array_add(wider, (void *)excused);
    return uniform_control_width(gap->statement, gap->after, NULL, wider) >= gap->width;
}

static const Node *exit_to_put_off(const Gap *gap, const GPtrArray *settled)
{
    const Node *block = gap->statement->parent;
    if (block->kind != NODE_BLOCK)
        return NULL;
    FOR_EACH (const Node, exit, block->children) {
        const Node *jump = gap_exit_jump(exit);
        if (jump == NULL || node_end_id(exit) > gap_id(gap))
            continue;
        const Node *scope = flow_jump_scope(jump);
        bool direct = jump->kind == NODE_RETURN ? scope == block : scope->body == block;
        if (direct && (jump->kind != NODE_BREAK || can_idle_after(exit)) &&
            is_uniform_without(gap, jump, settled))
            return exit;
    }
    return NULL;
}

/* `for (int i = ... + threadIdx.x; i < n; i += step)`, with the rest alike in all threads. */
static bool is_strided(const Node *loop)
{
    const Node *test = loop->condition, *step = loop->step;
    if (loop->kind != NODE_FOR || loop->init == NULL || test == NULL || step == NULL ||
        test->op != OP_LESS || step->kind != NODE_ASSIGN || step->op != OP_ADD || !test->exact)
        return false;
    const Variable *counter = node_child(test, 0)->variable;
    return counter != NULL && counter->type->size >= sizeof(int) &&
           counter == node_child(step, 0)->variable && counter->initialiser != NULL &&
           span_contains(loop->init->extent, counter->span) && group_kernel_is_flat(loop->kernel) &&
           induction_shares_out(loop, counter, node_child(test, 1)) &&
           uniform_value(node_child(test, 1), SCOPE_BLOCK) &&
           uniform_value(node_child(step, 1), SCOPE_BLOCK);
}

static bool store_moves(const Access *access, const Node *loop)
{
    return access->kind != ACCESS_READ && induction_moves(access, loop);
}

/* Idle threads skip the body, so they would not take its jumps with the others. */
static bool jumps_past(const Node *loop, const Gap *gap)
{
    FOR_EACH_NODE (jump, loop->body)
        if (jump->kind != NODE_CONTINUE && flow_jump_scope(jump) != NULL &&
            flow_jump_scope(jump) != loop->kernel->body &&
            node_contains(flow_jump_scope(jump), loop))
            return true;
    return jumps_out_before(loop->body, gap_id(gap));
}

/* Running such a loop in step is what it means only if each round fills the same elements anew. */
static const Node *loop_to_round_up(const Gap *gap, const GArray *demands, const GPtrArray *settled)
{
    const Node *block = gap->statement->parent, *loop = block->parent;
    if (block->kind != NODE_BLOCK || loop == NULL || !is_strided(loop) || jumps_past(loop, gap))
        return NULL;
    FOR_EACH_VALUE (const Demand, demand, demands)
        if (node_contains(loop, demand->from->node) && node_contains(loop, demand->to->node) &&
            (store_moves(demand->from, loop) || store_moves(demand->to, loop)))
            return NULL;
    return is_uniform_without(gap, loop, settled) ? loop : NULL;
}

/* The arm of `outer` that holds the gap, if a demand needs the other arm to go first. */
static const Node *waiting_arm(const Gap *gap, const GArray *demands)
{
    const Node *arm = node_child_towards(gap->outer, gap->statement);
    FOR_EACH_VALUE (const Demand, demand, demands)
        if (demand->fork != NULL && span_equal(demand->fork->span, gap->outer->span) &&
            !demand_is_overwrite(demand) &&
            span_equal(node_child_towards(demand->fork, demand->to->operation)->span, arm->span))
            return arm;
    return NULL;
}

static bool shape_branch(Gap *gap, const GArray *demands)
{
    const Node *arm = waiting_arm(gap, demands), *statement = gap->statement;
    gap->else_first = arm != NULL && arm == gap->outer->body;
    gap->shape = GAP_IN_BRANCH;
    if (gap->else_first && jumps_out_before(gap->outer, G_MAXUINT))
        return false;
    if (!gap_is_at_edge(statement, gap->after))
        return true;
    if (arm != NULL && !gap->after && (statement == arm || statement->parent == arm))
        gap->shape = GAP_AT_ARM;
    return gap->shape == GAP_AT_ARM;
}

static bool find_shape(Gap *gap, const GArray *demands, const GPtrArray *settled)
{
    gap->shape = GAP_PLAIN;
    gap->outer = NULL;
    if (uniform_control_width(gap->statement, gap->after, NULL, settled) >= gap->width)
        return true;
    if ((gap->outer = branch_to_split(gap, settled)) != NULL) {
        if (!shape_branch(gap, demands))
            return false;
    } else if ((gap->outer = exit_to_put_off(gap, settled)) != NULL) {
        gap->shape = GAP_PAST_EXIT;
    } else if ((gap->outer = loop_to_round_up(gap, demands, settled)) != NULL) {
        gap->shape = GAP_IN_STRIDES;
    }
    return gap->outer != NULL && hoist_can_cut(gap->outer, gap->statement, gap_id(gap));
}

/* Copies. */

static const Variable *twin_group(const Variable *group, const Node *statement)
{
    const Variable *twin = NULL;
    FOR_EACH (const Variable, variable, statement->kernel->variables)
        if (span_equal(variable->span, group->span) && variable_in_scope(variable, statement))
            twin = variable;
    return twin;
}

/* The same gap in another copy of the code; its width is 0 if that copy's group is unknown. */
static Gap twin_gap(const Gap *gap, const Node *statement)
{
    Gap twin = *gap;
    twin.statement = statement;
    if (gap->group != NULL) {
        twin.group = twin_group(gap->group, statement);
        twin.width = twin.group != NULL ? group_variable_width(twin.group) : 0;
    }
    return twin;
}

static bool fits_every_copy(Gap *gap, const GArray *demands, const GPtrArray *settled)
{
    g_autoptr(GPtrArray) twins = program_twins(gap->statement);
    if (!find_shape(gap, demands, settled))
        return false;
    FOR_EACH (const Node, statement, twins) {
        Gap twin = twin_gap(gap, statement);
        if (statement == gap->statement)
            continue;
        if (twin.width == 0 || !find_shape(&twin, demands, settled))
            return false;
        /* A copy that needs no reshaping is none the worse for it, unless its loop is not strided.
         */
        const bool fits =
            twin.shape == GAP_PLAIN
                ? gap->shape != GAP_IN_STRIDES
                : gap->shape != GAP_PLAIN && span_equal(twin.outer->span, gap->outer->span);
        if (!fits)
            return false;
    }
    return true;
}

static void mark_bypasses(const Gap *gap, Marks *marks)
{
    const Node *part = gap->statement;
    for (; !span_equal(part->span, gap->outer->span); part = part->parent) {
        const Node *branch = part->parent;
        bool else_first = gap->else_first && span_equal(branch->span, gap->outer->span);
        if (branch->kind != NODE_IF)
            continue;
        if (branch->otherwise == NULL)
            marks_set(marks, branch, MOMENT_SKIP, gap->width);
        else if (part == branch->otherwise)
            marks_set(marks, branch->body, MOMENT_LEAVE, gap->width);
        else
            marks_set(marks, branch->otherwise, else_first ? MOMENT_LEAVE : MOMENT_ENTER,
                      gap->width);
    }
}

/* The jump will be taken after the barrier, or not at all. */
static void mark_exit(const Gap *gap, Marks *marks)
{
    FOR_EACH (const Node, exit, gap->statement->parent->children)
        if (span_equal(exit->span, gap->outer->span))
            marks_set(marks, exit->body, MOMENT_ENTER, gap->width);
}

static void mark_copy(const Gap *gap, Marks *marks)
{
    const Node *statement = gap->statement;
    if (gap->after)
        marks_set(marks, statement, MOMENT_LEAVE, gap->width);
    else if (!gap->staged && statement->parent->kind == NODE_BLOCK &&
             gap_is_at_edge(statement, false))
        marks_set(marks, statement->parent, MOMENT_RUN, gap->width);
    else
        marks_set(marks, statement, MOMENT_ENTER, gap->width);
    if (gap->shape == GAP_IN_BRANCH || gap->shape == GAP_AT_ARM)
        mark_bypasses(gap, marks);
    else if (gap->shape == GAP_PAST_EXIT)
        mark_exit(gap, marks);
}

void gap_mark(const Gap *gap, Marks *marks)
{
    g_autoptr(GPtrArray) twins = program_twins(gap->statement);
    FOR_EACH (const Node, statement, twins) {
        if (statement->kernel == gap->statement->kernel) {
            Gap twin = twin_gap(gap, statement);
            mark_copy(&twin, marks);
        }
    }
}

/* Places. */

static bool calls(const Kernel *kernel, const char *name)
{
    FOR_EACH_NODE (node, kernel->body)
        if (node->kind == NODE_CALL && g_strcmp0(node->name, name) == 0)
            return true;
    return false;
}

static int compare_widths(const void *a, const void *b)
{
    return (int)((const Gap *)a)->width - (int)((const Gap *)b)->width;
}

/* The ways to spell a barrier here. At one width, the kernel's own habit comes first. */
static GArray *spellings(const Node *statement, bool after)
{
    GArray *gaps = g_array_new(false, false, sizeof(Gap));
    Gap warp = {statement, after, .width = WIDTH_WARP},
        block = {statement, after, .width = WIDTH_BLOCK};
    FOR_EACH (const Variable, variable, statement->kernel->variables) {
        Gap gap = {statement, after, variable, .width = group_variable_width(variable)};
        if (gap.width != 0 && variable_in_scope(variable, statement))
            g_array_append_val(gaps, gap);
    }
    g_array_insert_val(gaps, calls(statement->kernel, "__syncwarp") ? 0 : gaps->len, warp);
    g_array_insert_val(gaps, calls(statement->kernel, "__syncthreads") ? 0 : gaps->len, block);
    g_array_sort(gaps, compare_widths);
    return gaps;
}

static bool is_wide_enough(const Gap *gap, const GArray *demands)
{
    bool for_grid = false, enough = false;
    FOR_EACH_VALUE (const Demand, demand, demands) {
        enough |= demand->width <= gap->width;
        for_grid |= demand->width == WIDTH_GRID;
    }
    return enough && (gap->width < WIDTH_GRID || for_grid);
}

GArray *gaps_at(const Node *statement, bool after, const GArray *demands, const GPtrArray *settled)
{
    GArray *gaps = g_array_new(false, false, sizeof(Gap));
    if (!statement->exact || node_unsound(statement) != NULL || statement == node_frame(statement))
        return gaps;
    g_autoptr(GArray) all = spellings(statement, after);
    FOR_EACH_VALUE (Gap, gap, all)
        if (is_wide_enough(gap, demands) && fits_every_copy(gap, demands, settled))
            g_array_append_val(gaps, *gap);
    return gaps;
}

static bool is_on_a_way(const Node *statement, bool after, const GPtrArray *flows)
{
    FOR_EACH (const Flow, flow, flows)
        if (flow_has(flow, statement, after ? MOMENT_LEAVE : MOMENT_RUN))
            return true;
    return false;
}

/* Every place is after a statement or at the start of a body. A body's braces are no statement. */
static bool is_place(const Node *node, bool after)
{
    if (node->parent == NULL || !node_is_statement(node) || node == node_frame(node))
        return false;
    if (node->kind == NODE_BLOCK && node->parent->kind != NODE_BLOCK)
        return false;
    return after ? flow_jump_scope(node) == NULL
                 : node->kind != NODE_LABEL && gap_is_at_edge(node, false);
}

GArray *gaps_on_ways(const GArray *demands, const GPtrArray *settled)
{
    GArray *gaps = g_array_new(false, false, sizeof(Gap));
    g_autoptr(GPtrArray) flows = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_VALUE (const Demand, demand, demands)
        g_ptr_array_add(flows, demand_flow(demand));
    if (demands->len == 0)
        return gaps;
    FOR_EACH_NODE (node, g_array_index(demands, Demand, 0).race->kernel->body) {
        for (unsigned after = 0; after < 2; after++) {
            if (!is_place(node, after) || !is_on_a_way(node, after, flows))
                continue;
            g_autoptr(GArray) here = gaps_at(node, after, demands, settled);
            g_array_append_vals(gaps, here->data, here->len);
        }
    }
    return gaps;
}
