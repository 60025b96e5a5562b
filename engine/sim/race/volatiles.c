/* Follows the loaded value forwards, through registers, calls and returns. A value that is lost on
 * the way counts as data. */
#include "engine/sim/race/volatiles.h"

#include "engine/sim/ptx/decode.h"
#include "engine/sim/ptx/flow.h"

enum {
    MAX_FACTS = 1 << 16,
    LOOKAHEAD = 256,            /* instructions, from a branch to its fence */
    IN_MEMORY = MAX_FRAME_ROWS, /* plus a StateSpace: in place of a row */
    NEAR_SPACES = 1 << STATE_SHARED | 1 << STATE_LOCAL,
};

/* Before this instruction, the row holds something that depends on the value. */
typedef struct {
    const Context *context;
    const Instruction *at;
    unsigned row;
} Fact;

typedef struct {
    Calls *calls;
    const Context *context;
    const Instruction *load;
    GHashTable *facts;
    GQueue pending; /* Fact, owned by `facts` */
} Search;

static guint hash_fact(const void *key)
{
    const Fact *fact = key;
    return g_direct_hash(fact->context) * 31 + g_direct_hash(fact->at) + fact->row * 8191;
}

static gboolean same_fact(const void *left, const void *right)
{
    const Fact *a = left, *b = right;
    return a->context == b->context && a->at == b->at && a->row == b->row;
}

static void add_fact(Search *search, const Context *context, const Instruction *at, unsigned row)
{
    const Fact fact = {context, at, row};
    if (!context || g_hash_table_contains(search->facts, &fact))
        return;
    Fact *kept = g_memdup2(&fact, sizeof fact);
    g_hash_table_add(search->facts, kept);
    g_queue_push_tail(&search->pending, kept);
}

/* What `source` sets holds the value before `at`. */
static void add_results(Search *search, const Context *context, const Instruction *source,
                        const Instruction *at)
{
    for (unsigned index = 0; index < source->result_count; index++)
        add_fact(search, context, at, source->operands[index].row);
    if (source->category == CATEGORY_STORE_FRAME)
        for (unsigned row, last = instruction_frame_rows(source, &row); row <= last; row++)
            add_fact(search, context, at, row);
}

static bool is_among(const Fact *fact, unsigned first, unsigned end)
{
    for (const Operand *operand = fact->at->operands + first; operand < fact->at->operands + end;
         operand++)
        if (operand->bank == BANK_FRAME && operand->row == fact->row)
            return true;
    return false;
}

static bool is_read(const Fact *fact)
{
    const Instruction *at = fact->at;
    unsigned first;
    if (at->category == CATEGORY_LOAD_FRAME)
        return fact->row <= instruction_frame_rows(at, &first) && fact->row >= first;
    if (at->category == CATEGORY_LOAD)
        return fact->row >= IN_MEMORY &&
               fact->row == IN_MEMORY + flow_space(fact->context->function, at);
    return is_among(fact, at->category == CATEGORY_STORE ? 1 : at->result_count, at->operand_count);
}

static const Context *enter(const Search *search, const Context *context, const Instruction *call)
{
    Function *callee = call->call->callee;
    return callee && function_is_defined(callee) ? calls_enter(search->calls, context, call, callee)
                                                 : NULL;
}

/* Whether the first thing that the code does from here on is a fence or a compare-and-swap. */
static bool acquires_first(const Search *search, const Context *guard, Range guarded,
                           const Instruction *at)
{
    const Categories stops = CATEGORIES(LOAD) | CATEGORIES(STORE) | ATOMIC_CATEGORIES |
                             CATEGORIES(END) | CATEGORIES(SERVICE);
    const Context *context = guard;
    for (unsigned steps = 0; steps < LOOKAHEAD && context; steps++) {
        if (context == guard && (!range_holds(guarded, at) || at->category == CATEGORY_RETURN))
            return false;
        if (at->category == CATEGORY_FENCE || at->category == CATEGORY_COMPARE_AND_SWAP)
            return true;
        if (stops >> at->category & 1)
            return false;
        if (at->category == CATEGORY_CALL) {
            context = enter(search, context, at);
            at = context ? context->function->code : NULL;
        } else if (at->category == CATEGORY_RETURN) {
            at = context->call + 1;
            context = context->parent;
        } else {
            at = at->category == CATEGORY_JUMP ? at->target : at + 1;
        }
    }
    return false;
}

/* Whether the branch ends a loop that repeats the load and does no work of its own. */
static bool waits(const Search *search, const Context *context, const Instruction *branch)
{
    const Instruction *load = search->load;
    const Context *frame = search->context;
    for (; frame && frame != context; frame = frame->parent)
        load = frame->call;
    const Range loop = flow_loop(context->function, branch);
    return frame && flow_decides_loop(branch) && range_holds(loop, load) &&
           !(flow_categories(context->function, loop, NEAR_SPACES) &
             (CATEGORIES(STORE) | CATEGORIES(UPDATE)));
}

static bool decides(Search *search, const Context *context, const Instruction *branch)
{
    const Range guarded = flow_guarded(branch);
    if (waits(search, context, branch) || acquires_first(search, context, guarded, branch + 1) ||
        acquires_first(search, context, guarded, branch->target))
        return true;
    if (flow_only_selects(context->function, branch))
        for (const Instruction *at = guarded.start; at < guarded.end; at++)
            add_results(search, context, at, guarded.end);
    return false;
}

static bool slot_holds(const Slot *slot, unsigned row)
{
    return row - slot->start.row < slot_rows(slot);
}

static void follow_call(Search *search, const Fact *fact)
{
    const Call *call = fact->at->call;
    for (unsigned index = 0; index < call->argument_count; index++) {
        const Slot *argument = &call->arguments[index];
        const Context *callee =
            slot_holds(argument, fact->row) ? enter(search, fact->context, fact->at) : NULL;
        if (!callee || index >= callee->function->parameters->len)
            continue;
        const Slot *parameter = &g_array_index(callee->function->parameters, Slot, index);
        add_fact(search, callee, callee->function->code,
                 parameter->start.row + fact->row - argument->start.row);
        return; /* the next call reuses the row */
    }
    add_fact(search, fact->context, fact->at + 1, fact->row);
}

static void follow_return(Search *search, const Fact *fact)
{
    const Context *callee = fact->context;
    const Slot *result = &callee->function->result;
    if (!callee->parent)
        return;
    if (fact->row >= IN_MEMORY)
        add_fact(search, callee->parent, callee->call + 1, fact->row);
    else if (slot_holds(result, fact->row))
        add_fact(search, callee->parent, callee->call + 1,
                 callee->call->call->result.start.row + fact->row - result->start.row);
}

/* Whether the instruction, which reads the value, shows that it synchronises. */
static bool follow_use(Search *search, const Fact *fact)
{
    const Instruction *at = fact->at;
    if (at->category == CATEGORY_BRANCH)
        return decides(search, fact->context, at);
    if (at->category == CATEGORY_COMPARE_AND_SWAP)
        return is_among(fact, 2, 3);
    if (at->category == CATEGORY_STORE) {
        const StateSpace space = flow_space(fact->context->function, at);
        if (NEAR_SPACES >> space & 1)
            add_fact(search, fact->context, at + 1, IN_MEMORY + space);
    } else if (!(ATOMIC_CATEGORIES >> at->category & 1)) {
        add_results(search, fact->context, at, at + 1);
    }
    return false;
}

static bool follow(Search *search, const Fact *fact)
{
    const Instruction *at = fact->at;
    if (is_read(fact) && follow_use(search, fact))
        return true;
    if (at->jumps)
        add_fact(search, fact->context, at->target, fact->row);
    if (at->category == CATEGORY_CALL)
        follow_call(search, fact);
    else if (at->category == CATEGORY_RETURN)
        follow_return(search, fact);
    else if (at->category != CATEGORY_JUMP && at->category != CATEGORY_END &&
             !is_among(fact, 0, at->result_count))
        add_fact(search, fact->context, at + 1, fact->row);
    return false;
}

bool volatile_load_synchronises(Calls *calls, const Context *context, const Instruction *load)
{
    g_autoptr(GHashTable) facts = g_hash_table_new_full(hash_fact, same_fact, g_free, NULL);
    Search search = {calls, context, load, facts, G_QUEUE_INIT};
    add_results(&search, context, load, load + 1);
    bool is_found = false;
    while (!is_found && search.pending.length > 0 && g_hash_table_size(facts) < MAX_FACTS)
        is_found = follow(&search, g_queue_pop_head(&search.pending));
    g_queue_clear(&search.pending);
    return is_found;
}
