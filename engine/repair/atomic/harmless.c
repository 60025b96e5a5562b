/* An atomic read usually hides a race without repairing it. These are the idioms in which it does
 * repair it, because the code copes with every value that the read can return. */
#include "engine/repair/atomic/harmless.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/update_trace.h"
#include "engine/model/each.h"
#include "engine/repair/atomic/single.h"

/* The one access that all racing stores are made by, or NULL. */
static const Access *only_store(const Race *race)
{
    const Access *only = NULL;
    FOR_EACH (const Access, access, race->variable->accesses) {
        bool races = false;
        FOR_EACH (const Access, racing, race->accesses)
            races |= racing->operation == access->operation;
        if (access->kind == ACCESS_READ || !races)
            continue;
        if (only != NULL || access->operation->kind != NODE_ASSIGN ||
            access->operation->op != OP_NONE)
            return NULL;
        only = access;
    }
    return only;
}

/* `old = x; do { ... atomicCAS(&x, old, ...) } while (...);` */

/* The local that the expression is assigned to, through conversions; or NULL. */
static const Variable *receiver_of(const Node *value)
{
    const Node *parent = value->parent;
    if (parent->kind == NODE_CAST || (parent->kind == NODE_CALL && parent->call == CALL_PURE))
        return receiver_of(parent);
    if (parent->kind == NODE_ASSIGN && parent->op == OP_NONE &&
        trace_is_local(node_child(parent, 0)))
        return node_child(parent, 0)->variable;
    return parent->kind == NODE_VARIABLE ? parent->variable : NULL;
}

static bool names_local(const Node *expression, const Variable *local)
{
    for (const Node *node = expression; node != NULL; node = trace_origin(node))
        if (node_touches(node, local))
            return true;
    return false;
}

static bool is_first_guess(const Race *race G_GNUC_UNUSED, const Access *read)
{
    const Variable *guess = receiver_of(read->node);
    if (guess == NULL)
        return false;
    FOR_EACH (const Access, swap, read->variable->accesses) {
        const Node *call = swap->operation;
        if (swap->kind == ACCESS_ATOMIC && g_str_has_prefix(call->name, "atomicCAS") &&
            call->id > read->node->id && node_frame(call) == node_frame(read->node) &&
            !single_runs_once(call) &&
            (receiver_of(call) == guess || names_local(node_argument(call, 1), guess)))
            return true;
    }
    return false;
}

/* `for (...; !found; ...) if (match) found = 1;` */

/* The code that the read's test can cut short, or NULL. */
static const Node *work_cut_short(const Access *read)
{
    const Node *test = node_statement(read->node);
    if (test->condition == NULL || !node_contains(test->condition, read->node))
        return NULL;
    if (node_is_loop(test))
        return test;
    const Node *jump = test->kind == NODE_IF && test->otherwise == NULL ? test->body : test;
    if (jump->kind == NODE_BLOCK && jump->children->len == 1)
        jump = node_child(jump, 0);
    const Node *scope = flow_jump_scope(jump);
    return scope != NULL && scope->parent != NULL && !node_is_loop(scope) ? NULL : scope;
}

static bool is_early_out(const Race *race, const Access *read)
{
    const Access *flag = only_store(race);
    const Node *work = work_cut_short(read);
    if (flag == NULL || work == NULL || !node_contains(work, flag->node) ||
        flow_holds_block_barrier(work) || !update_same_element(read, flag) ||
        !node_resolve(node_child(flag->operation, 1))->is_constant)
        return false;
    g_autoptr(GPtrArray) accesses = node_accesses(work);
    FOR_EACH (const Access, access, accesses) {
        const Node *declaration = access->variable->declaration;
        const bool own = access->variable->storage == STORAGE_LOCAL &&
                         (declaration == NULL || node_contains(work, declaration));
        if (access->kind != ACCESS_READ && access != flag && !own)
            return false;
    }
    return true;
}

/* `if (x == none) x = mine; if (x == mine) ...` */

static bool follows_claim(const Race *race, const Access *read)
{
    const Access *store = only_store(race);
    g_autoptr(Update) update = store != NULL ? update_of(store) : NULL;
    const Node *expected = NULL;
    if (update == NULL || !transaction_claims(update, &expected) || update->companions->len > 0 ||
        !update_same_element(read, store))
        return false;
    const Node *guard = update->guard, *test = update->test, *body = store->operation->parent;
    return (test == guard->condition || (expected == NULL && test->parent == guard->condition)) &&
           (body == guard || body->parent == guard) && node_contains(guard->parent, read->node) &&
           guard->parent->kind == NODE_BLOCK && read->node->id >= node_end_id(guard);
}

/* `if (depth[u] == level) ... if (depth[v] == none) depth[v] = level + 1;` */

static bool tests_other_level(const Race *race, const Access *read)
{
    const Access *store = only_store(race);
    g_autoptr(Update) update = store != NULL ? update_of(store) : NULL;
    const Node *test = read->node->parent, *expected = NULL;
    if (update == NULL || !transaction_claims(update, &expected) || test->kind != NODE_BINARY ||
        (test->op != OP_EQUAL && test->op != OP_NOT_EQUAL))
        return false;
    const Node *level = node_resolve(node_child(test, !node_position(read->node)));
    const Node *next = node_resolve(node_child(store->operation, 1));
    return trace_is_local(level) && level->variable->parameter >= 0 &&
           variable_is_fixed(level->variable) && next->kind == NODE_BINARY && next->op == OP_ADD &&
           node_equivalent(node_child(next, 0), level) && node_child(next, 1)->is_constant &&
           node_child(next, 1)->constant > 0;
}

static const struct {
    bool (*fits)(const Race *race, const Access *read);
    const char *why;
} IDIOMS[] = {
    {is_first_guess,
     "The compare-and-swap loop checks its first read, which only needs to be atomic too."},
    {is_early_out, "The threads all store the same value, and reading it only saves them work."},
    {follows_claim,
     "The first thread's claim stands, so a thread that has tried its own reads the final value."},
    {tests_other_level,
     "Claims only move elements into the next level, so the test for this level is not affected."},
};

const char *harmless_read(const Race *race, const Access *read)
{
    if (read->kind != ACCESS_READ || read->operation != read->node)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(IDIOMS); i++)
        if (IDIOMS[i].fits(race, read))
            return IDIOMS[i].why;
    return NULL;
}
