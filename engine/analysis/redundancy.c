/* An update's work is the positions that go into it: the indexes of all that it loads, and whatever
 * else it computes from the thread's place. Two threads do the same work if those are all equal. */
#include "engine/analysis/redundancy.h"

#include "engine/analysis/facts.h"
#include "engine/analysis/uniform.h"
#include "engine/model/each.h"

typedef struct {
    Facts *facts;
    Terms *terms;
    const Access *write;
    const Footprint *target;
    GHashTable *seen;       /* Term */
    GPtrArray *positions;   /* Term */
    GPtrArray *loops;       /* Loop: those whose rounds are among the positions */
    const Term *conditions; /* under which a thread's work counts */
    const Term *datum;      /* the first load that it is made from; or NULL */
    bool has_own_operand;   /* a position goes into the stored value */
    bool is_hidden;         /* something goes into it that cannot be followed */
} Work;

static void work_clear(Work *work)
{
    g_hash_table_unref(work->seen);
    g_ptr_array_unref(work->positions);
    g_ptr_array_unref(work->loops);
    facts_release(work->facts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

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

/* `target` is NULL if the execution says nothing of the store. */
static Work work_of(const Access *write)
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

/* Two threads meet in the store. */
static const Term *collide(const Work *work)
{
    const Facts *facts = work->facts;
    const Term *are_two = term_not(work->terms, facts_share(facts, FROM_THREAD | FROM_BLOCK));
    const unsigned shared = work->write->variable->storage == STORAGE_SHARED ? FROM_BLOCK : 0;
    return term_and(work->terms, term_and(work->terms, are_two, facts_share(facts, shared)),
                    facts_meet(facts, work->target, work->target));
}

static const Term *collide_on_same_work(const Work *work)
{
    const Term *all = collide(work);
    for (unsigned side = 0; side < 2; side++)
        all = term_and(work->terms, all, facts_side(work->facts, work->conditions, side));
    FOR_EACH (const Term, position, work->positions)
        all = term_and(work->terms, all, facts_compare(work->facts, OP_EQUAL, position));
    return all;
}

static const Node *spelling_of(const Work *work, const Term *term)
{
    FOR_EACH_NODE (part, work->write->operation)
        if (term != NULL && g_hash_table_lookup(work->facts->execution->values, part) == term)
            return part;
    const Node *node =
        term != NULL ? g_hash_table_lookup(work->facts->execution->spellings, term) : NULL;
    return node != NULL ? node : work->write->node;
}

/* Whether the address is a plain sum with the thread's index in it. */
static bool is_by_position(const Term *address)
{
    return (address->sources & FROM_THREAD) && !(address->sources & (FROM_FOLD | FROM_OWN));
}

/* An axis that is never read */

const char *redundancy_unread_axis(const Access *write, const Launch *launch, Witness *witness)
{
    static const char *const names[] = {"threadIdx.x", "threadIdx.y", "threadIdx.z",
                                        "blockIdx.x",  "blockIdx.y",  "blockIdx.z"};
    const unsigned extents[] = {launch->block.x, launch->block.y, launch->block.z,
                                launch->grid.x,  launch->grid.y,  launch->grid.z};
    g_auto(Work) work = work_of(write);
    const Execution *execution = work.facts->execution;
    if (work.target == NULL || execution->hides_code || work.is_hidden ||
        !(is_by_position(work.target->address) ||
          (work.datum != NULL && (work.datum->sources & FROM_ELEMENT))))
        return NULL;
    const unsigned count = write->variable->storage == STORAGE_SHARED ? AXIS_ALL : 2 * AXIS_ALL;
    for (unsigned axis = 0; axis < count; axis++) {
        const unsigned source = FROM_THREAD_X << axis;
        const Term *are_copies = facts_share(work.facts, (FROM_THREAD | FROM_BLOCK) & ~source);
        if (extents[axis] > 1 && !(execution->axes & source) &&
            facts_ask_of(work.facts, launch, term_and(work.terms, collide(&work), are_copies),
                         work.target, witness) == ANSWER_YES)
            return names[axis];
    }
    return NULL;
}

/* The same work */

/* What a shuffle gives one lane, it has given the next lane too, or a part of it. */
static Answer lanes_repeat(const Work *work, const Launch *launch, Redundancy *found)
{
    Terms *terms = work->terms;
    const Term *rank = symbolic_rank(work->facts->execution, BUILTIN_THREAD_INDEX);
    const Term *pair = term_binary(terms, OP_DIVIDE, rank, term_number(terms, 2));
    const Term *all = term_and(terms, facts_share(work->facts, FROM_BLOCK),
                               facts_compare(work->facts, OP_EQUAL, pair));
    for (const Term *round = work->target->round; round != NULL; round = round->operands[0])
        all = term_and(terms, all, facts_compare(work->facts, OP_EQUAL, round));
    for (unsigned side = 0; side < 2; side++)
        all = term_and(terms, all, facts_side(work->facts, work->conditions, side));
    if ((work->target->guard->sources | work->target->address->sources) & FROM_LANES)
        return ANSWER_UNKNOWN;
    found->is_within_warp = true;
    found->culprit = work->write->operation;
    return facts_ask_of(work->facts, launch, term_and(terms, all, collide(work)), work->target,
                        &found->witness);
}

Answer redundancy_same_work(const Access *write, const Launch *launch, bool counts,
                            Redundancy *found)
{
    g_auto(Work) work = work_of(write);
    *found = (Redundancy){.witness = found->witness};
    if (work.target == NULL)
        return ANSWER_UNKNOWN;
    if ((work.target->value->sources & FROM_LANES) &&
        lanes_repeat(&work, launch, found) == ANSWER_YES)
        return ANSWER_YES;
    *found = (Redundancy){found->witness, .culprit = spelling_of(&work, work.datum)};
    if (work.is_hidden)
        return ANSWER_UNKNOWN;
    const Term *formula = collide_on_same_work(&work), *address = work.target->address;
    const bool is_alike_in_all =
        !work.has_own_operand && (work.target->guard->sources & FROM_THREAD) == 0;
    if (work.datum == NULL && (counts || !is_alike_in_all)) {
        /* With no data, the threads are counted, along an axis that the element does not depend on.
         */
        if (!is_by_position(address))
            return ANSWER_NO;
        const unsigned counted = work.facts->execution->axes & ~address->sources;
        formula = term_and(work.terms, formula, facts_share(work.facts, counted));
    }
    return facts_ask_of(work.facts, launch, formula, work.target, &found->witness);
}

/* Indexes that overlap */

static bool is_scaled(const Term *term)
{
    return term_is(term, OP_ADD) ? is_scaled(term->operands[0]) && is_scaled(term->operands[1])
                                 : term_scaled(term) != NULL;
}

/* Of `row * width + column`, where both vary, the part `row * width`; else NULL. */
static const Term *major_part(const Term *index)
{
    if (!term_is(index, OP_ADD) || (index->sources & FROM_UNKNOWN))
        return NULL;
    for (unsigned side = 2; side-- > 0;)
        if (is_scaled(index->operands[side]) && (index->operands[!side]->sources & FROM_VARYING))
            return index->operands[side];
    return NULL;
}

/* The innermost first. What a division or a hash is given may repeat on purpose. */
static void add_flat_indexes(GPtrArray *indexes, const Term *term)
{
    if (term->kind != TERM_POINTER && !term_is(term, OP_ADD) && !term_is(term, OP_SUBTRACT) &&
        !term_is(term, OP_MULTIPLY))
        return;
    if (!(term->sources & FROM_VARYING) || g_ptr_array_find(indexes, term, NULL))
        return;
    add_flat_indexes(indexes, term->operands[0]);
    add_flat_indexes(indexes, term->operands[1]);
    g_ptr_array_add(indexes, (void *)term);
}

static void blame(const Work *work, const Term *index, Redundancy *found)
{
    found->culprit = spelling_of(work, index);
    FOR_EACH (const Loop, loop, work->loops) {
        const Node *statement = loop->round->tag;
        for (unsigned side = 0; side < 2; side++) {
            const Term *part = index->operands[side];
            if (part != loop->round && term_scaled(part) != loop->round)
                continue;
            found->loop = statement;
            found->is_stride = part == major_part(index);
            const Node *control = found->is_stride ? statement->step : statement->condition;
            found->culprit = control != NULL ? control : found->culprit;
        }
    }
}

static Answer overlap_among(const Work *work, const GPtrArray *indexes, const Term *meeting,
                            const Launch *launch, Redundancy *found)
{
    Answer all = ANSWER_NO;
    FOR_EACH (const Term, index, indexes) {
        if (major_part(index) == NULL)
            continue;
        const Term *overlaps =
            term_and(work->terms, facts_compare(work->facts, OP_EQUAL, index),
                     facts_compare(work->facts, OP_NOT_EQUAL, major_part(index)));
        const Answer answer =
            facts_ask_of(work->facts, launch, term_and(work->terms, meeting, overlaps),
                         work->target, &found->witness);
        if (answer == ANSWER_YES) {
            blame(work, index, found);
            return answer;
        }
        all = answer == ANSWER_NO ? all : answer;
    }
    return all;
}

Answer redundancy_overlap(const Access *write, const Launch *launch, bool of_work,
                          Redundancy *found)
{
    g_auto(Work) work = work_of(write);
    *found = (Redundancy){.witness = found->witness};
    if (work.target == NULL || (of_work && work.is_hidden))
        return ANSWER_UNKNOWN;
    g_autoptr(GPtrArray) indexes = g_ptr_array_new();
    add_flat_indexes(indexes, work.target->address);
    if (!of_work)
        return overlap_among(&work, indexes, collide(&work), launch, found);
    FOR_EACH (const Loop, loop, work.loops)
        FOR_EACH_VALUE (const Recurrence, counter, loop->recurrences)
            if (counter->step != NULL && (counter->start->sources & FROM_THREAD))
                add_flat_indexes(indexes, counter->value);
    FOR_EACH (const Term, position, work.positions)
        if (position->kind == TERM_POINTER || (position->sources & FROM_BLOCK))
            add_flat_indexes(indexes, position);
    return overlap_among(&work, indexes, collide_on_same_work(&work), launch, found);
}

/* Elements that are shared by accident */

/* Whether the addend of an address sets each thread's elements more than one apart. */
static bool is_strided(const Term *addend, unsigned size)
{
    const Term *index = term_scaled(addend);
    if (index == NULL || !is_by_position(index))
        return false;
    const Term *stride = addend->operands[addend->operands[0] == index];
    return stride->kind != TERM_NUMBER || ABS(stride->number) > size;
}

/* The axes by which the access has a place of its own: all that a plain address depends on, or else
 * those of the slice within which the data or a division pick the element. Sets `has_stride`. */
static unsigned own_axes(const Work *work, const Footprint *footprint, bool *has_stride)
{
    g_autoptr(GPtrArray) addends =
        term_addends(work->terms, term_offset(work->terms, footprint->address));
    unsigned of_slices = 0;
    FOR_EACH (const Term, addend, addends)
        of_slices |= is_strided(addend, footprint->size) ? addend->sources : 0;
    *has_stride |= of_slices != 0;
    return (is_by_position(footprint->address) ? footprint->address->sources : of_slices) &
           (FROM_THREAD | FROM_BLOCK);
}

Answer redundancy_shares_on_purpose(const Access *first, const Access *second, const Launch *launch,
                                    bool adds)
{
    g_auto(Work) work = work_of(first);
    const Footprint *other = facts_footprint(work.facts, second);
    if (work.target == NULL || other == NULL)
        return ANSWER_UNKNOWN;
    bool has_stride = false;
    const unsigned mine = own_axes(&work, work.target, &has_stride),
                   theirs = own_axes(&work, other, &has_stride);
    const bool has_data =
        work.is_hidden || (work.datum != NULL && (work.datum->sources & FROM_ELEMENT));
    if (mine == 0 || theirs == 0 || (adds && has_data && !has_stride))
        return ANSWER_YES;
    Terms *terms = work.terms;
    const unsigned scope = first->variable->storage == STORAGE_SHARED ? FROM_BLOCK : 0;
    const Term *along_others =
        term_and(terms, facts_share(work.facts, mine | theirs | scope),
                 term_not(terms, facts_share(work.facts, FROM_THREAD | FROM_BLOCK)));
    return facts_ask_of(work.facts, launch,
                        term_and(terms, along_others, facts_meet(work.facts, work.target, other)),
                        other, NULL);
}
