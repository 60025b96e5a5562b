#include "engine/analysis/symbolic/work.h"

#include "engine/model/each.h"

void work_clear(Work *work)
{
    g_hash_table_unref(work->seen);
    g_ptr_array_unref(work->positions);
    g_ptr_array_unref(work->loops);
    facts_release(work->facts);
}

/* Gathering */

static void add_loops(Work *work, const Term *position)
{
    g_autoptr(GPtrArray) parts = term_parts(position);
    FOR_EACH (const Term, part, parts) {
        const Loop *loop = part->kind == TERM_ROUND ? facts_loop(work->facts, part->tag) : NULL;
        if (loop == NULL || g_ptr_array_find(work->loops, loop, NULL))
            continue;
        g_ptr_array_add(work->loops, (void *)loop);
        work->conditions = term_and(work->terms, work->conditions, loop->guard);
    }
}

static void gather(Work *work, const Term *term);

static void gather_load(Work *work, const Term *load)
{
    const Variable *variable = load->tag;
    if (load->operands[0] == work->target->address)
        return;
    work->datum = work->datum != NULL && (work->datum->sources & FROM_ELEMENT) ? work->datum : load;
    gather(work, load->operands[0]);
    if (load->operands[1] != NULL) /* it changes, so it is the same only in the same round */
        for (const Term *round = load->operands[1]->operands[0]; round != NULL;
             round = round->operands[0])
            gather(work, round);
    for (unsigned axis = 0; variable->storage == STORAGE_SHARED && axis < AXIS_ALL; axis++)
        gather(work, term_position(work->terms, BUILTIN_BLOCK_INDEX, axis));
}

/* Whether `fuller` has work in it that `other` lacks, as in `ok ? x[i] : 0` and `if (ok) sum += x`.
 */
static bool adds_to(const Term *fuller, const Term *other)
{
    return (other->sources & (FROM_VARYING | FROM_MEMORY)) == 0 || term_holds(fuller, other);
}

static void gather_choice(Work *work, const Term *choice)
{
    const Term *test = choice->operands[0], *yes = choice->operands[1], *no = choice->operands[2];
    if (adds_to(yes, no) != adds_to(no, yes))
        work->conditions = term_and(work->terms, work->conditions,
                                    adds_to(yes, no) ? test : term_not(work->terms, test));
    if (adds_to(yes, no) == adds_to(no, yes) || (test->sources & FROM_UNKNOWN))
        gather(work, test);
    gather(work, yes);
    gather(work, no);
}

static void gather(Work *work, const Term *term)
{
    if (term == NULL || !(term->sources & (FROM_VARYING | FROM_MEMORY)) ||
        !g_hash_table_add(work->seen, (void *)term))
        return;
    if ((term->sources & FROM_UNKNOWN) == 0) {
        g_ptr_array_add(work->positions, (void *)term);
        add_loops(work, term);
    } else if (term->kind == TERM_LOAD) {
        gather_load(work, term);
    } else if (term->kind == TERM_CHOICE) {
        gather_choice(work, term);
    } else if (term->kind == TERM_UNKNOWN) {
        work->is_hidden |= (term->sources & FROM_HIDDEN) != 0;
        gather(work, term->operands[1]);
    } else {
        const bool is_exit = term->tag == g_intern_static_string(SYMBOLIC_LOOP_EXIT);
        for (unsigned i = 0; i < (is_exit ? 1 : TERM_OPERANDS); i++)
            gather(work, term->operands[i]);
    }
}

/* A test of the thread's own data is work; any other only says who takes part. */
static void gather_guard(Work *work, const Term *guard)
{
    if (term_is(guard, OP_LOGICAL_AND)) {
        gather_guard(work, guard->operands[0]);
        gather_guard(work, guard->operands[1]);
    } else if (guard->sources & (FROM_OWN | FROM_ELEMENT)) {
        const Term *datum = work->datum;
        gather(work, guard);
        work->datum =
            work->datum != NULL && (work->datum->sources & FROM_ELEMENT) ? work->datum : datum;
    }
}

Work work_of(const Access *write)
{
    Facts *facts = facts_take(write->node->kernel);
    Work work = {facts,
                 facts->terms,
                 write,
                 facts_footprint(facts, write),
                 g_hash_table_new(NULL, NULL),
                 g_ptr_array_new(),
                 g_ptr_array_new(),
                 .conditions = term_number(facts->terms, 1)};
    if (work.target == NULL || work.target->value == NULL) {
        work.target = NULL;
        return work;
    }
    gather(&work, work.target->value);
    work.has_own_operand = work.positions->len > 0;
    gather(&work, work.target->address);
    gather_guard(&work, work.target->guard);
    if (work.target->round != NULL)
        add_loops(&work, work.target->round);
    return work;
}

/* Formulas */

const Term *work_collides(const Work *work)
{
    const Facts *facts = work->facts;
    const Term *are_two = term_not(work->terms, facts_share(facts, FROM_THREAD | FROM_BLOCK));
    const unsigned shared = work->write->variable->storage == STORAGE_SHARED ? FROM_BLOCK : 0;
    return term_and(work->terms, term_and(work->terms, are_two, facts_share(facts, shared)),
                    facts_meet(facts, work->target, work->target));
}

const Term *work_is_repeated(const Work *work)
{
    const Term *all = work_collides(work);
    for (unsigned side = 0; side < 2; side++)
        all = term_and(work->terms, all, facts_side(work->facts, work->conditions, side));
    FOR_EACH (const Term, position, work->positions)
        all = term_and(work->terms, all, facts_compare(work->facts, OP_EQUAL, position));
    return all;
}

const Node *work_spelling(const Work *work, const Term *term)
{
    FOR_EACH_NODE (part, work->write->operation)
        if (term != NULL && g_hash_table_lookup(work->facts->execution->values, part) == term)
            return part;
    const Node *node =
        term != NULL ? g_hash_table_lookup(work->facts->execution->spellings, term) : NULL;
    return node != NULL ? node : work->write->node;
}

bool address_is_by_position(const Term *address)
{
    return (address->sources & FROM_THREAD) && !(address->sources & (FROM_FOLD | FROM_OWN));
}
