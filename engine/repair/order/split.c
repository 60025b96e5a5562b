/* A branch is split by inserting its closing braces, the barrier and its openings again, so no line
 * of its body moves. An early exit or a loop's bound becomes an `if` around each run of statements
 * between the barriers. */
#include "engine/repair/order/split.h"

#include <string.h>

#include "engine/model/each.h"
#include "engine/repair/layout.h"
#include "engine/repair/order/lift.h"
#include "engine/repair/placement.h"
#include "engine/repair/style.h"
#include "engine/source/cite.h"
#include "engine/source/program.h"

static Span span_between(const Node *node, unsigned start, unsigned end)
{
    return (Span){.file = node->span.file, .start = start, .end = end};
}

static const Node *previous_sibling(const Node *statement)
{
    unsigned position = node_position(statement);
    return position > 0 ? node_child(statement->parent, position - 1) : NULL;
}

/* The statement of the gap's block that ends at the gap; NULL at the block's start. */
static const Node *statement_above(const Gap *gap)
{
    return gap->after ? gap->statement : previous_sibling(gap->statement);
}

/* Preparing. */

/* A flag gets no line of its own where the test has edits inside it, or where the line would bring
 * braces that the cut does not close. */
static void keep_test(const Node *branch, const Node *outer, const GArray *lifts, Rewrite *rewrite,
                      Hoist *hoist)
{
    const unsigned end = node_end_id(outer);
    if (lifts_edit(lifts, branch->condition) || (branch != outer && placement_is_bare(branch))) {
        hoist_keep_test_in_place(hoist, branch, outer, end);
        return;
    }
    const char *flag = hoist_keep_test(hoist, branch, outer, end);
    if (flag != NULL)
        rewrite_expression(rewrite, branch->condition, flag);
}

static void prepare_branches(const Gap *gap, const GArray *lifts, Rewrite *rewrite, Hoist *hoist)
{
    hoist_for_cut(hoist, gap->outer, gap->statement, gap_id(gap), gap->outer);
    for (const Node *node = gap->statement; node != gap->outer;) {
        node = node->parent;
        if (node->kind == NODE_IF)
            keep_test(node, gap->outer, lifts, rewrite, hoist);
    }
}

static void prepare_break(const Node *exit, Rewrite *rewrite, Hoist *hoist)
{
    if (hoist_has_flag(hoist, exit->condition))
        return;
    const char *flag = rewrite_name(rewrite, "stopped", NULL);
    g_autofree char *test = node_text(exit->condition);
    g_autofree char *declaration = g_strdup_printf("bool %s = false;", flag);
    g_autofree char *store = g_strdup_printf("if (!%s) %s = %s;", flag, flag, test);
    rewrite_before(rewrite, exit->parent->parent, declaration);
    rewrite_before(rewrite, exit, store);
    hoist_set_flag(hoist, exit->condition, flag);
}

static void prepare_gap(const Gap *gap, const GArray *lifts, Rewrite *rewrite, Hoist *hoist)
{
    const Node *outer = gap->outer;
    if (gap->shape == GAP_IN_BRANCH || gap->shape == GAP_AT_ARM) {
        prepare_branches(gap, lifts, rewrite, hoist);
    } else if (gap->shape == GAP_PAST_EXIT) {
        if (gap_exit_jump(outer)->kind == NODE_BREAK)
            prepare_break(outer, rewrite, hoist);
        else
            hoist_keep_test(hoist, outer, outer, node_end_id(outer->parent));
        hoist_for_cut(hoist, outer, gap->statement, gap_id(gap), outer);
    } else if (gap->shape == GAP_IN_STRIDES) {
        const Node *first = gap_locals_home(gap);
        hoist_for_cut(hoist, first, gap->statement, gap_id(gap), first);
    }
}

static int compare_homes(const void *a, const void *b)
{
    return (int)gap_home(a)->id - (int)gap_home(b)->id;
}

/* The outermost cuts go first, so that what they share with inner ones is in scope for both. */
void split_prepare(const GArray *gaps, const GArray *lifts, Rewrite *rewrite, Hoist *hoist)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)gaps);
    g_array_sort(sorted, compare_homes);
    FOR_EACH_VALUE (const Gap, gap, sorted)
        prepare_gap(gap, lifts, rewrite, hoist);
}

/* Branches. */

/* Text that is put together in whole lines, or all on one where the code around it is. */
typedef struct {
    const SourceFile *file;
    CodeStyle style;
    bool in_lines;
    GString *text;
} Insert;

static void insert_lines(Insert *insert, const Node *like, const char *lines)
{
    const char *indent = layout_indent(insert->file, like->span.start);
    g_autofree char *text = insert->in_lines ? style_lines(&insert->style, indent, lines)
                                             : style_inline(&insert->style, lines);
    g_string_append_printf(insert->text, insert->in_lines ? "%s" : " %s", text);
}

static char *text_between(const Node *node, unsigned start, unsigned end)
{
    return sources_span_text(node->kernel->program->sources, span_between(node, start, end));
}

static void insert_closings(Insert *insert, const Gap *gap)
{
    for (const Node *node = gap->statement->parent; node != gap->outer; node = node->parent)
        if (node->kind == NODE_BLOCK)
            insert_lines(insert, node, "}");
}

static void insert_openings(Insert *insert, const Node *part, const Node *outer, const Hoist *hoist)
{
    if (part == outer)
        return;
    const Node *parent = part->parent;
    insert_openings(insert, parent, outer, hoist);
    if (parent->kind == NODE_IF) {
        g_autofree char *test =
            hoist_test_text(hoist, parent->condition, part == parent->body, false);
        g_autofree char *line =
            g_strdup_printf(part->kind == NODE_BLOCK ? "if (%s) {" : "if (%s)", test);
        insert_lines(insert, parent, line);
    } else if (parent->parent->kind != NODE_IF) {
        insert_lines(insert, parent, "{");
    }
}

/* Takes the `else` away from the end of the branch, and returns its text from the keyword on. */
static char *take_else(const Node *branch, Rewrite *rewrite)
{
    unsigned start = branch->body->extent.end, end = branch->otherwise->extent.end;
    rewrite_span(rewrite, span_between(branch, start, end), "");
    return text_between(branch, start, end);
}

static void write_in_branch(const Gap *gap, const char *lines, bool moves_else, Rewrite *rewrite,
                            const Hoist *hoist)
{
    const SourceFile *file = node_file(gap->outer);
    unsigned end = statement_above(gap)->extent.end, next_line = layout_next_line(file, end);
    g_autoptr(GString) text = g_string_new(NULL);
    Insert insert = {file, style_of(file), next_line != 0, text};
    insert_closings(&insert, gap);
    if (moves_else) {
        g_autofree char *otherwise = take_else(gap->outer, rewrite);
        g_string_insert(text,
                        insert.in_lines ? text->len - strlen(insert.style.line_end) : text->len,
                        otherwise);
    }
    insert_lines(&insert, gap->outer, lines);
    insert_openings(&insert, gap->statement, gap->outer, hoist);
    unsigned offset = insert.in_lines ? next_line : end;
    rewrite_span(rewrite, span_between(gap->outer, offset, offset), text->str);
}

/* `if (c) A else B` becomes `if (c) A`, the barrier and `if (!c) B`; or B's comes first. */
static void write_at_arm(const Gap *gap, const char *lines, Rewrite *rewrite, const Hoist *hoist)
{
    const Node *branch = gap->outer;
    const SourceFile *file = node_file(branch);
    CodeStyle style = style_of(file);
    const char *indent = layout_indent(file, branch->span.start);
    unsigned after_else = layout_next_code(file, branch->body->extent.end) + strlen("else");
    g_autofree char *barrier = style_lines(&style, indent, lines);
    g_autofree char *test = hoist_test_text(hoist, branch->condition, false, false);
    g_autofree char *text = NULL;
    Span span = span_between(branch, branch->body->extent.end, after_else);
    if (gap->else_first) {
        g_autofree char *arm = text_between(branch, after_else, branch->otherwise->extent.end);
        g_free(take_else(branch, rewrite));
        text = g_strdup_printf("if (%s)%s%s%s%s", test, arm, style.line_end, barrier, indent);
        span = span_between(branch, branch->span.start, branch->span.start);
    } else {
        text = g_strdup_printf("%s%s%sif (%s)", style.line_end, barrier, indent, test);
    }
    rewrite_span(rewrite, span, text);
}

/* Exits and strides. */

/* Guards the statements of the block after `above` (NULL for its start), up to `last`. */
static void guard_run(const Gap *gap, const Node *above, const Node *last, Rewrite *rewrite,
                      const Hoist *hoist)
{
    g_assert(gap->outer != NULL);
    const Node *block = gap->statement->parent;
    const Node *first = node_child(block, above != NULL ? node_position(above) + 1 : 0);
    while (first != NULL && last != NULL && first->id <= last->id &&
           hoist_has_removed(hoist, first))
        first = node_child(block, node_position(first) + 1);
    if (first == NULL || last == NULL || first->id > last->id)
        return;
    g_autofree char *test =
        hoist_test_text(hoist, gap->outer->condition, gap->shape == GAP_IN_STRIDES, false);
    g_autofree char *opening = g_strdup_printf("if (%s) {", test);
    rewrite_wrap(rewrite, first, last, opening, "}");
}

/* The whole block goes round for as long as its first thread would. */
static void round_up_loop(const Node *loop, Rewrite *rewrite)
{
    const Node *counter = node_child(loop->condition, 0);
    g_autofree char *text = g_strdup_printf("%s - %sthreadIdx.x", counter->variable->name,
                                            counter->type->kind == TYPE_SIGNED ? "(int)" : "");
    rewrite_expression(rewrite, counter, text);
}

static void finish_guards(const Gap *gap, Rewrite *rewrite, const Hoist *hoist)
{
    const Node *block = gap->statement->parent, *above = statement_above(gap);
    const Node *last = node_child(block, block->children->len - 1);
    const Node *jump = gap->shape == GAP_PAST_EXIT ? gap_exit_jump(gap->outer) : NULL;
    if (jump == NULL)
        round_up_loop(gap->outer, rewrite);
    else
        rewrite_statement(rewrite, gap->outer, "");
    if (jump == NULL || jump->kind == NODE_BREAK) {
        guard_run(gap, above, last, rewrite, hoist);
    } else if (above != last || jump->children->len > 0) {
        g_autofree char *test = hoist_test_text(hoist, gap->outer->condition, true, false);
        g_autofree char *leaving = text_between(jump, jump->extent.start, jump->extent.end);
        g_autofree char *line = g_strdup_printf("if (%s) %s", test, leaving);
        rewrite_after(rewrite, above, line);
    }
}

static void write_guarded(const Gap *gap, const Gap *previous, const char *lines, Rewrite *rewrite,
                          const Hoist *hoist)
{
    const Node *start = gap->shape == GAP_PAST_EXIT ? gap->outer : NULL;
    const Node *above = statement_above(gap);
    guard_run(gap, previous != NULL ? statement_above(previous) : start, above, rewrite, hoist);
    if (above != NULL)
        rewrite_after(rewrite, above, lines);
    else
        rewrite_before(rewrite, gap->statement, lines);
}

/* The nearest gap before or after this one that reshapes the same code. */
static const Gap *neighbour(const GArray *gaps, int index, int direction)
{
    const Gap *gap = &g_array_index(gaps, Gap, index);
    for (index += direction; index >= 0 && index < (int)gaps->len; index += direction) {
        const Gap *other = &g_array_index(gaps, Gap, index);
        if (other->shape == gap->shape && other->outer == gap->outer)
            return other;
    }
    return NULL;
}

/* Whether the two cut a branch at one place, with no statement between them. */
static bool is_same_cut(const Gap *a, const Gap *b)
{
    return a->shape == GAP_IN_BRANCH && b->shape == GAP_IN_BRANCH && a->outer == b->outer &&
           statement_above(a) == statement_above(b);
}

/* Another gap's lines would put braces around a body that this one cuts, and does not close. */
static void check_unbraced(const GArray *gaps, const Gap *gap, Rewrite *rewrite)
{
    FOR_EACH_VALUE (const Gap, other, gaps) {
        const Node *home = gap_home(other);
        if (home->id > gap->outer->id && node_contains(home, gap->statement) &&
            placement_is_bare(home))
            rewrite_refuse(
                rewrite,
                "The branch on %s must be cut in two. Put braces around it, and repair again.",
                cite(home));
    }
}

void split_write(const GArray *gaps, const GPtrArray *lines, Rewrite *rewrite, const Hoist *hoist)
{
    for (int i = 0; i < (int)gaps->len; i++) {
        const Gap *gap = &g_array_index(gaps, Gap, i), *previous = neighbour(gaps, i, -1);
        g_autofree char *text = g_strdup(lines->pdata[i]);
        while (i + 1 < (int)gaps->len && is_same_cut(gap, &g_array_index(gaps, Gap, i + 1))) {
            g_autofree char *above = text;
            text = g_strjoin("\n", above, lines->pdata[++i], NULL);
        }
        switch (gap->shape) {
        case GAP_PLAIN:
            (gap->after ? rewrite_after : rewrite_before)(rewrite, gap->statement, text);
            break;
        case GAP_IN_BRANCH:
            check_unbraced(gaps, gap, rewrite);
            rewrite_braces(rewrite, gap->outer);
            write_in_branch(gap, text, gap->else_first && previous == NULL, rewrite, hoist);
            break;
        case GAP_AT_ARM:
            rewrite_braces(rewrite, gap->outer);
            write_at_arm(gap, text, rewrite, hoist);
            break;
        case GAP_PAST_EXIT:
        case GAP_IN_STRIDES:
            write_guarded(gap, previous, text, rewrite, hoist);
            if (neighbour(gaps, i, 1) == NULL)
                finish_guards(gap, rewrite, hoist);
            break;
        }
    }
}
