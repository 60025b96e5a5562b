/* Reads the requirements. Each assert that follows the region is split into clauses, which must all
 * hold. A clause holds if any of its literals does, and a guard that keeps a thread from the assert
 * is one more literal. The shape of a clause says how cheaply an offer that meets it can be found.
 */
#include "engine/model/each.h"
#include "engine/repair/cache/shape.h"
#include "engine/repair/cache/spell.h"
#include "engine/source/flow.h"
#include "engine/source/uniform.h"

void clause_free(Clause *clause)
{
    g_array_unref(clause->literals);
    g_ptr_array_unref(clause->uses);
    g_free(clause);
}

/* Which asserts count */

static bool is_rewrite(const Node *node, const void *data)
{
    const Path *use = data;
    FOR_EACH (const Access, access, use->access->variable->accesses)
        if (access->operation == node && access->kind != ACCESS_READ)
            return true;
    return false;
}

/* Whether some write lies between the region and the read, so that the read may be of that. */
static bool follows_other_write(const Draft *draft, const Path *use)
{
    const Node *last = draft->region.last, *node = use->access->node;
    FOR_EACH (const Path, path, draft->paths) {
        const Node *operation = path->access->operation;
        if (path->access->kind != ACCESS_READ && operation->id >= node_end_id(last) &&
            operation->id < node->id && path_overlap(path, use, G_MAXUINT) != OVERLAP_NONE)
            return true;
    }
    return !flow_reaches(last->kernel, last, node, is_rewrite, use);
}

static bool is_node(const Node *node, const void *other)
{
    return node == other;
}

static bool changes_between(const Access *write, const Node *from, const Node *to)
{
    const Kernel *kernel = from->kernel;
    return !node_contains(to, write->node) &&
           flow_reaches(kernel, from, write->operation, is_node, to) &&
           flow_reaches(kernel, write->operation, to, is_node, from);
}

/* Whether it is the requirement of a later region, and only mentions this one's result. */
static bool serves_later_race(const Draft *draft, const Node *assertion)
{
    FOR_EACH (const Race, race, draft->request->races)
        FOR_EACH (const Access, access, race->accesses)
            if (access->kind == ACCESS_WRITE && node_touches(assertion, race->variable) &&
                !g_ptr_array_find(draft->variables, race->variable, NULL) &&
                access->node->id >= node_end_id(draft->region.last) &&
                changes_between(access, draft->region.last, assertion))
                return true;
    return false;
}

GPtrArray *draft_asserts(const Draft *draft)
{
    GPtrArray *asserts = g_ptr_array_new();
    FOR_EACH (const Path, path, draft->paths) {
        const Node *assertion = shape_assert(path->access->node);
        if (assertion != NULL && assertion->id >= node_end_id(draft->region.last) &&
            draft_part_of(draft, path) != NULL && !follows_other_write(draft, path) &&
            !serves_later_race(draft, assertion) && !g_ptr_array_find(asserts, assertion, NULL))
            g_ptr_array_add(asserts, (void *)assertion);
    }
    return asserts;
}

bool draft_is_typed(const Node *assertion, const char *requirement)
{
    g_autofree char *text = node_text(assertion), *wanted = g_strstrip(g_strdup(requirement));
    g_autofree char *call = g_strdup_printf("assert(%s)", wanted);
    return g_str_has_prefix(text, call);
}

static bool is_typed(const Draft *draft, const Node *assertion)
{
    FOR_EACH (const Variable, variable, draft->variables) {
        const Choice *choice = draft_choice(draft, variable);
        for (unsigned i = 0; choice != NULL && i < choice->requirements->len; i++)
            if (draft_is_typed(assertion, choice->requirements->pdata[i]))
                return true;
    }
    return false;
}

/* What the write-back can evaluate */

static bool may_overlap(const Access *a, const Access *b)
{
    g_autoptr(Path) first = path_of(a);
    g_autoptr(Path) second = path_of(b);
    return !variable_is_memory(a->variable) || !path_is_uniform(first, first->steps->len) ||
           path_overlap(first, second, G_MAXUINT) != OVERLAP_NONE;
}

static bool refuse_late(Draft *draft, const Node *assertion, const char *name)
{
    return draft_refuse(draft,
                        "The assert on line %u needs %s, which is computed after the write-back "
                        "has had to choose. Compute it before line %u ends the region.",
                        assertion->span.line, name,
                        (draft->region.closing ? draft->region.closing : assertion)->span.line);
}

/* Two views of one extern array that were not seen to race are taken to be different parts of it.
 */
static bool are_other_views(const Access *write, const Access *input, const Race *race)
{
    g_autoptr(Path) first = path_of(write);
    g_autoptr(Path) second = path_of(input);
    return input->variable->is_extern && race != NULL && !first->lost && !second->lost &&
           g_ptr_array_find(race->accesses, write, NULL) &&
           !g_ptr_array_find(race->accesses, input, NULL) &&
           path_is_uniform(first, first->steps->len);
}

static bool check_input(Draft *draft, const Access *input, const Node *assertion)
{
    const Node *last = draft->region.last;
    const Race *race = draft_race(draft, input->variable);
    FOR_EACH (const Access, write, input->variable->accesses) {
        if (write->kind == ACCESS_READ || !may_overlap(write, input) ||
            are_other_views(write, input, race))
            continue;
        if (changes_between(write, last, assertion))
            return refuse_late(draft, assertion, input->variable->name);
        if (!variable_is_memory(input->variable) ||
            !(region_contains(&draft->region, write->node) ||
              flow_reaches(last->kernel, write->operation, last, flow_is_block_barrier, NULL)))
            continue;
        if (race != NULL && g_ptr_array_find(race->accesses, write, NULL))
            return draft_refuse(draft,
                                "The assert on line %u also reads %s, whose race must be repaired "
                                "first.",
                                assertion->span.line, input->variable->name);
        draft->needs_fence = true;
    }
    return true;
}

static bool is_offer(const Draft *draft, const Access *access)
{
    FOR_EACH (const Path, path, draft->paths)
        if (path->access == access)
            return draft_part_of(draft, path) != NULL || draft->parts->len == 0;
    return false;
}

bool draft_check_usable(Draft *draft, const Node *expression, const Node *assertion)
{
    if (node_has_effects(expression))
        return draft_refuse(draft,
                            "The assert on line %u has side effects, and the write-back would "
                            "repeat them for each offer that it tries.",
                            assertion->span.line);
    FOR_EACH_NODE (node, expression)
        if (node->kind == NODE_NAME && node_frame(node) == node_frame(expression) &&
            !spell_in_scope(draft, node->variable) && spell(draft, node, NULL) == NULL)
            return refuse_late(draft, assertion, node->variable->name);
    g_autoptr(GPtrArray) inputs = node_accesses(expression);
    FOR_EACH (const Access, input, inputs)
        if (!is_offer(draft, input) && !check_input(draft, input, assertion))
            return false;
    return true;
}

/* The kinds of clause */

static bool reads_part(const Draft *draft, const Node *expression)
{
    FOR_EACH (const Path, path, draft->paths)
        if (node_contains(expression, path->access->node) && draft_part_of(draft, path) != NULL)
            return true;
    return false;
}

static bool names_part(const Draft *draft, const Node *node)
{
    FOR_EACH (const Path, path, draft->paths) {
        const Part *part = draft_part_of(draft, path);
        const Mention *mention = part ? spell_mention(path, part->depth, node_frame(node)) : NULL;
        if (mention != NULL && mention->node == node)
            return true;
    }
    return false;
}

/* Threads that share an element agree on its index. */
static bool is_group_index(const Draft *draft, const Node *node)
{
    FOR_EACH (const Copy, copy, draft->copies)
        for (unsigned i = 0; copy->grouped && i < copy->depth; i++)
            if (path_step(copy->path, i)->term_count == 1 &&
                node_equivalent(path_step(copy->path, i)->terms[0], node))
                return true;
    return false;
}

static bool asks_for_thread(const Node *body)
{
    FOR_EACH_NODE (node, body)
        if ((node->kind == NODE_BUILTIN && node->builtin == BUILTIN_THREAD_INDEX) ||
            (node->kind == NODE_CALL && node->call == CALL_GROUP) ||
            (node->kind == NODE_NAME && node->variable->declaration != NULL &&
             node->variable->storage == STORAGE_LOCAL &&
             !node_contains(body, node->variable->declaration) &&
             !uniform_value(node, SCOPE_BLOCK)))
            return true;
    return false;
}

bool draft_is_common(const Draft *draft, const Node *node)
{
    if (names_part(draft, node) || is_group_index(draft, node))
        return true;
    if (node->kind == NODE_NAME && node->variable->storage != STORAGE_LOCAL)
        return true;
    if (!reads_part(draft, node) && uniform_value(node, SCOPE_BLOCK))
        return true;
    if (node->kind == NODE_CALL && node->call == CALL_GROUP)
        return false;
    FOR_EACH (const Node, child, node->children)
        if (node->kind == NODE_CALL && child == node->body ? asks_for_thread(child)
                                                           : !draft_is_common(draft, child))
            return false;
    return node->children->len > 0;
}

static bool read_extreme(const Draft *draft, Clause *clause, Literal literal)
{
    const Node *test = literal.node;
    if (test->kind != NODE_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return false;
    const unsigned side = reads_part(draft, node_child(test, 1));
    const bool ascending = test->op == OP_LESS || test->op == OP_LESS_EQUAL;
    clause->key = node_child(test, side);
    clause->bound = node_child(test, !side);
    clause->largest = (ascending == (side == 1)) != literal.negated;
    const bool keeps_order = shape_keeps_order(clause->key->type, clause->bound->type);
    const bool can_cast = clause->key->type->kind == TYPE_SIGNED &&
                          !draft->region.frame->is_generic &&
                          clause->bound->type->size >= clause->key->type->size;
    clause->cast = keeps_order ? NULL : clause->bound->type->spelling;
    return !reads_part(draft, clause->bound) && draft_is_common(draft, clause->key) &&
           (keeps_order || can_cast) && spell(draft, clause->key, &SUBSTITUTE_COPY) != NULL;
}

static ClauseKind kind_of(const Draft *draft, Clause *clause)
{
    unsigned tests = 0, common = 0;
    Literal last = {0};
    FOR_EACH_VALUE (const Literal, literal, clause->literals) {
        if (!reads_part(draft, literal->node))
            continue;
        tests++;
        common += draft_is_common(draft, literal->node);
        last = *literal;
    }
    if (common == tests)
        return CLAUSE_SAME_TEST;
    return tests == 1 && read_extreme(draft, clause, last) ? CLAUSE_EXTREME : CLAUSE_GENERAL;
}

/* Splitting */

static Literal without_nots(Literal literal)
{
    while (literal.node->kind == NODE_UNARY && literal.node->op == OP_NOT &&
           shape_has_own_text(literal.node->children->pdata[0]))
        literal = (Literal){literal.node->children->pdata[0], !literal.negated};
    return literal;
}

static bool splits_at(Literal literal, Operator op)
{
    const Operator dual = op == OP_LOGICAL_AND ? OP_LOGICAL_OR : OP_LOGICAL_AND;
    const Node *node = literal.node;
    return node->kind == NODE_BINARY && node->op == (literal.negated ? dual : op) &&
           shape_has_own_text(node_child(node, 0)) && shape_has_own_text(node_child(node, 1));
}

static void add_literals(GArray *literals, Literal literal)
{
    literal = without_nots(literal);
    if (!splits_at(literal, OP_LOGICAL_OR)) {
        g_array_append_val(literals, literal);
        return;
    }
    FOR_EACH (const Node, operand, literal.node->children)
        add_literals(literals, (Literal){operand, literal.negated});
}

static void add_clauses(Draft *draft, const Node *assertion, GArray *guards, Literal literal)
{
    literal = without_nots(literal);
    if (splits_at(literal, OP_LOGICAL_AND)) {
        FOR_EACH (const Node, operand, literal.node->children)
            add_clauses(draft, assertion, guards, (Literal){operand, literal.negated});
        return;
    }
    Clause *clause = g_new0(Clause, 1);
    *clause = (Clause){assertion, g_array_copy(guards), g_ptr_array_new(),
                       .typed = is_typed(draft, assertion)};
    add_literals(clause->literals, literal);
    FOR_EACH (const Path, path, draft->paths) {
        const Part *part = draft_part_of(draft, path);
        FOR_EACH_VALUE (const Literal, each, clause->literals)
            if (part != NULL && node_contains(each->node, path->access->node))
                g_ptr_array_add(clause->uses, (void *)path);
    }
    bool chooses = false;
    FOR_EACH (const Path, use, clause->uses)
        chooses |= draft_part_of(draft, use)->rule == RULE_UNDECIDED;
    g_ptr_array_add(draft->clauses, clause);
    if (!chooses)
        g_ptr_array_remove(draft->clauses, clause);
}

/* Guards */

static const Node *sole_jump(const Node *statement)
{
    if (statement->kind == NODE_BLOCK && statement->children->len > 0)
        return sole_jump(node_child(statement, statement->children->len - 1));
    return shape_is_jump(statement) ? statement : NULL;
}

/* Adds the condition on which an earlier statement jumps past the assert. */
static bool add_exit(Draft *draft, GArray *guards, const Node *statement, const Node *assertion)
{
    const Node *exit = statement->kind == NODE_IF ? sole_jump(statement->body) : NULL;
    FOR_EACH_NODE (jump, statement)
        if (shape_is_jump(jump) && jump != exit && node_contains(flow_jump_scope(jump), assertion))
            return draft_refuse(draft,
                                "The jump on line %u hides which threads reach the assert on line "
                                "%u. Move the assert above it.",
                                jump->span.line, assertion->span.line);
    if (exit != NULL)
        add_literals(guards, (Literal){statement->condition, false});
    return true;
}

/* Outermost first, since each may make the next safe to evaluate. */
static bool find_guards(Draft *draft, GArray *guards, const Node *node, const Node *assertion)
{
    const Node *last = draft->region.last, *parent = node->parent;
    const bool is_top = node_contains(parent, last);
    if (!is_top && !find_guards(draft, guards, parent, assertion))
        return false;
    if (!is_top && parent->kind == NODE_IF && node != parent->condition)
        add_literals(guards, (Literal){parent->condition, node == parent->body});
    FOR_EACH (const Node, earlier, parent->children)
        if (parent->kind == NODE_BLOCK && earlier->id >= node_end_id(last) &&
            earlier->id < node->id && !add_exit(draft, guards, earlier, assertion))
            return false;
    return true;
}

static bool check_clause(Draft *draft, Clause *clause)
{
    clause->kind = kind_of(draft, clause);
    const Part *part = draft_part_of(draft, clause->uses->pdata[0]);
    /* An assert in a loop over the elements cannot be repeated, but its order can be followed. */
    if (part_is_array(part) && clause->kind == CLAUSE_EXTREME)
        return !node_has_effects(clause->assertion->condition) ||
               draft_check_usable(draft, clause->assertion->condition, clause->assertion);
    FOR_EACH_VALUE (const Literal, literal, clause->literals) {
        if (part->copy->grouped && clause->kind != CLAUSE_GENERAL &&
            spell_literal(draft, *literal, &SUBSTITUTE_COPY) == NULL &&
            !node_has_effects(literal->node) &&
            (clause->kind == CLAUSE_EXTREME || !reads_part(draft, literal->node)))
            continue;
        if (!draft_check_usable(draft, literal->node, clause->assertion))
            return false;
        if (spell_literal(draft, *literal, &SUBSTITUTE_COPY) == NULL)
            return draft_refuse(draft,
                                "The assert on line %u reads %s inside a macro or function, where "
                                "an offer cannot take its place. Name it in the assert itself.",
                                clause->assertion->span.line, spell_name(draft, part));
    }
    return true;
}

static bool chooses_among_offers(const Draft *draft, const Node *assertion)
{
    FOR_EACH (const Path, path, draft->paths) {
        const Part *part = draft_part_of(draft, path);
        if (part != NULL && part->rule == RULE_UNDECIDED &&
            node_contains(assertion, path->access->node))
            return true;
    }
    return false;
}

bool draft_find_clauses(Draft *draft)
{
    g_autoptr(GPtrArray) asserts = draft_asserts(draft);
    FOR_EACH (const Node, assertion, asserts) {
        g_autoptr(GArray) guards = g_array_new(FALSE, FALSE, sizeof(Literal));
        if (draft->reading.keep != KEEP_UNSET || !chooses_among_offers(draft, assertion))
            continue;
        if (!find_guards(draft, guards, assertion, assertion))
            return false;
        add_clauses(draft, assertion, guards, (Literal){assertion->condition, false});
    }
    FOR_EACH (Clause, clause, draft->clauses)
        if (!check_clause(draft, clause))
            return false;
    return true;
}
