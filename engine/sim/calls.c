/* Contexts and stacks are interned in hash tables, and live as long as the process. */
#include "engine/sim/calls.h"

#include "engine/sim/ptx/decode.h"

enum {
    MAX_CONTEXTS = 1 << 23
};

typedef struct {
    Question question;
    const Context *context;
    const Instruction *instruction;
    bool is_yes;
} Answer;

struct Calls {
    GHashTable *contexts, *stacks, *answers;
};

static guint hash_answer(const void *key)
{
    const Answer *answer = key;
    return g_direct_hash(answer->context) * 31 + g_direct_hash(answer->instruction);
}

static gboolean same_answer(const void *left, const void *right)
{
    const Answer *a = left, *b = right;
    return a->question == b->question && a->context == b->context &&
           a->instruction == b->instruction;
}

static guint hash_context(const void *key)
{
    const Context *context = key;
    return g_direct_hash(context->parent) * 31 + g_direct_hash(context->call);
}

static gboolean same_context(const void *left, const void *right)
{
    const Context *a = left, *b = right;
    return a->parent == b->parent && a->call == b->call && a->function == b->function;
}

static guint hash_stack(const void *key)
{
    const Stack *stack = key;
    return g_direct_hash(stack->caller) * 31 + g_direct_hash(stack->location);
}

static gboolean same_stack(const void *left, const void *right)
{
    const Stack *a = left, *b = right;
    return a->caller == b->caller && a->location == b->location;
}

Calls *calls_new(void)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){g_hash_table_new(hash_context, same_context),
                     g_hash_table_new(hash_stack, same_stack),
                     g_hash_table_new(hash_answer, same_answer)};
    return calls;
}

static void *intern(GHashTable *table, const void *item, size_t size)
{
    void *known = g_hash_table_lookup(table, item);
    if (!known) {
        known = g_memdup2(item, size);
        g_hash_table_add(table, known);
    }
    return known;
}

const Context *calls_root(Calls *calls, Function *kernel)
{
    function_decode(kernel);
    return intern(calls->contexts, &(Context){.function = kernel}, sizeof(Context));
}

const Stack *calls_stack(Calls *calls, const Context *context, const Instruction *instruction)
{
    if (!instruction->location)
        return context->stack;
    return intern(calls->stacks, &(Stack){instruction->location, context->stack}, sizeof(Stack));
}

const Context *calls_enter(Calls *calls, const Context *parent, const Instruction *call,
                           Function *callee)
{
    Context context = {parent, call, callee, .depth = parent->depth + 1};
    const Context *known = g_hash_table_lookup(calls->contexts, &context);
    if (known)
        return known;
    function_decode(callee);
    context.base = round_up(parent->base + parent->function->rows, callee->alignment);
    if (context.base + callee->rows > MAX_FRAME_ROWS ||
        g_hash_table_size(calls->contexts) == MAX_CONTEXTS)
        return NULL;
    const Context *outer = parent;
    while (outer && outer->function != callee)
        outer = outer->parent;
    context.stack = outer ? outer->stack : calls_stack(calls, parent, call);
    return intern(calls->contexts, &context, sizeof context);
}

bool calls_ask(Calls *calls, Question question, const Context *context,
               const Instruction *instruction)
{
    Answer answer = {question, context, .instruction = instruction};
    const Answer *known = g_hash_table_lookup(calls->answers, &answer);
    if (known)
        return known->is_yes;
    answer.is_yes = question(calls, context, instruction);
    intern(calls->answers, &answer, sizeof answer);
    return answer.is_yes;
}

bool context_precedes(const Context *first, const Instruction *at_first, const Context *second,
                      const Instruction *at_second)
{
    const bool is_shallower = first->depth < second->depth;
    while (first != second) {
        if (first->depth >= second->depth) {
            at_first = first->call;
            first = first->parent;
        } else {
            at_second = second->call;
            second = second->parent;
        }
    }
    return at_first == at_second ? is_shallower : at_first < at_second;
}

const Location *stack_user_location(const Stack *stack)
{
    const Location *found = NULL;
    for (; stack; stack = stack->caller)
        for (const Location *location = stack->location; location;
             location = location->inlined_at) {
            found = location;
            if (!location->in_library)
                return found;
        }
    return found;
}
