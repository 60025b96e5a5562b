/* The forms that turn an update into one call: a native atomic where there is one, otherwise
 * unrace::atomic_update() with the rule as a lambda. The lambda may run several times, so nothing
 * in it may have an effect. */
#include "engine/model/each.h"
#include "engine/repair/atomic/forms.h"
#include "engine/repair/atomic/native.h"
#include "engine/source/update_trace.h"

/* What one atomic step is made from. */
typedef struct {
    const Transaction *transaction;
    const Access *at;         /* the access that it takes the place of */
    const GArray *conditions; /* Condition: those that it must test itself */
    bool result_used;
    const char *operand; /* the local that holds the operand, if that has effects; or NULL */
} Step;

typedef struct {
    char *text;
    Means means;
} Call;

static void call_clear(Call *call)
{
    g_free(call->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

const char *form_parameter(Repair *repair, const Transaction *transaction)
{
    static const char *const NAMES[] = {"current", "seen", "held"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (!quote_mentions(transaction->first, transaction->last, NAMES[i]))
            return NAMES[i];
    return rewrite_name(repair->rewrite, NAMES[0], NULL);
}

/* The step */

static char *combined(const char *old, Operator op, const Node *term, const Quoting *quoting)
{
    g_autofree char *operand = term != NULL ? quote_operand(term, quoting) : g_strdup("1");
    return operand != NULL ? g_strdup_printf("%s %s %s", old, operator_text(op), operand) : NULL;
}

/* What the store leaves in the element, in terms of `quoting->old`. */
static char *new_value(const Update *update, const Quoting *quoting)
{
    const Node *store = update->write->operation;
    if (store->kind != NODE_CALL)
        return store->op == OP_NONE
                   ? quote(node_child(store, 1), quoting)
                   : combined(quoting->old, store->op, node_child(store, 1), quoting);
    if (g_str_has_prefix(store->name, "atomicExch"))
        return quote(node_argument(store, 1), quoting);
    const bool adds = g_str_has_prefix(store->name, "atomicAdd");
    if (!adds && !g_str_has_prefix(store->name, "atomicSub"))
        return NULL;
    return combined(quoting->old, adds ? OP_ADD : OP_SUBTRACT, node_argument(store, 1), quoting);
}

static bool value_has_effects(const Update *update)
{
    const Node *value = node_child(update->write->operation, 1);
    return value != NULL && node_has_effects(value);
}

static char *joined_conditions(const GArray *conditions, const Quoting *quoting)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_VALUE (const Condition, condition, conditions) {
        g_autofree char *test = quote_test(condition->node, condition->holds, quoting);
        if (test == NULL || node_has_effects(condition->node))
            return NULL;
        g_string_append_printf(text, "%s%s", text->len > 0 ? " && " : "", test);
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static char *loop_call(const Step *step, const Quoting *quoting)
{
    const Update *update = step->transaction->update;
    const Node *store = update->write->operation;
    const Type *type = quote_element_type(update->write);
    g_autofree char *address = quote_address(step->at);
    g_autofree char *value = new_value(update, quoting);
    g_autofree char *test = joined_conditions(step->conditions, quoting);
    if (!address || !value || !test || (value_has_effects(update) && !step->operand) ||
        !native_fits_word(type))
        return NULL;
    const char *spelling = quote_type(update->write);
    g_autofree char *result = *test != '\0'
                                  ? g_strdup_printf("%s ? %s : %s", test, value, quoting->old)
                                  : g_strdup(value);
    const Node *assigned = node_child(store, 1);
    /* Arms of different types would meet in a third, and the kept value might not survive it. */
    if (*test != '\0' && assigned != NULL && !assigned->is_constant &&
        assigned->type->name != type->name)
        return g_strdup_printf(
            "unrace::atomic_update(%s, [&](%s %s) { if (%s) %s = %s; return %s; })", address,
            spelling, quoting->old, test, quoting->old, value, quoting->old);
    return g_strdup_printf("unrace::atomic_update(%s, [&](%s %s) { return %s; })", address,
                           spelling, quoting->old, result);
}

static char *native_call(const Repair *repair, const Step *step, const Quoting *quoting)
{
    const Update *update = step->transaction->update;
    const NativeTarget target = {step->at, repair->portable, step->result_used};
    const Node *expected = NULL;
    if (step->conditions->len != (update->guard != NULL))
        return NULL;
    if (!transaction_claims(update, &expected))
        return native_update(&target, update, NULL, quoting);
    g_autofree char *none = expected != NULL ? quote(expected, quoting) : g_strdup("0");
    g_autofree char *value = new_value(update, quoting);
    const bool exact = expected == NULL || expected->is_constant ||
                       expected->type->name == quote_element_type(update->write)->name;
    return exact && !value_has_effects(update) ? native_compare_exchange(&target, none, value)
                                               : NULL;
}

static Call call_for(Repair *repair, const Step *step)
{
    const Transaction *transaction = step->transaction;
    const Update *update = transaction->update;
    const bool moves = !node_contains(update->write->operation, step->at->node);
    const Quoting quoting = {transaction->reads,
                             form_parameter(repair, transaction),
                             update->steps,
                             moves ? step->at->node : update->write->operation,
                             step->operand ? update->operand : NULL,
                             step->operand};
    FOR_EACH (const Access, read, transaction->reads)
        if (!update_same_element(read, update->write))
            return (Call){0};
    char *native = moves && value_has_effects(update) ? NULL : native_call(repair, step, &quoting);
    return native != NULL ? (Call){native, MEANS_NATIVE}
                          : (Call){loop_call(step, &quoting), MEANS_LOOP};
}

static void use_call(Repair *repair, const Call *call, const Node *user)
{
    repair_note(repair, call->means);
    if (call->means == MEANS_LOOP)
        rewrite_support(repair->rewrite, user, "atomic_update");
}

/* One call in place of the store */

static bool stands_alone(const Node *step)
{
    if (step->kind != NODE_VARIABLE)
        return node_is_statement(step);
    return node_is_statement(step->parent) && step->parent->children->len == 1;
}

/* Whether nothing but the rule needs the step, so that it can go. */
static bool can_drop_step(const Update *update, const Node *step)
{
    const Node *value = node_child(step, step->kind != NODE_VARIABLE);
    if (!stands_alone(step) || node_frame(step) != node_frame(update->write->operation) ||
        (value != NULL && node_has_effects(value)))
        return false;
    if (step->kind == NODE_VARIABLE)
        FOR_EACH (const Access, access, step->variable->accesses)
            if (access->kind != ACCESS_READ &&
                !g_ptr_array_find(update->steps, access->operation, NULL))
                return false;
    return true;
}

static bool is_inner_step(const Update *update, const Node *step)
{
    return node_contains(update->write->operation, step);
}

static bool guard_holds_only_store(const Update *update)
{
    const Node *body = update->guard->body;
    while (body->kind == NODE_BLOCK && body->children->len == 1)
        body = node_child(body, 0);
    return body == update->write->operation;
}

/* The test, with the negations around it. */
static const Node *whole_test(const Update *update)
{
    const Node *test = update->test;
    while (test->parent->kind == NODE_UNARY)
        test = test->parent;
    return test;
}

static bool can_drop_test(const Transaction *transaction)
{
    const Update *update = transaction->update;
    const Node *store = update->write->operation, *test = whole_test(update);
    FOR_EACH (const Access, read, update->reads) {
        const Node *holder = node_statement(read->node);
        if ((holder->kind == NODE_IF && !node_contains(test, read->node)) ||
            node_frame(update->guard) != node_frame(store))
            return false;
    }
    FOR_EACH (const Node, step, update->steps)
        if (step->kind == NODE_VARIABLE)
            FOR_EACH (const Access, use, step->variable->accesses)
                if (node_statement(use->node)->kind == NODE_IF && !node_contains(test, use->node))
                    return false;
    if (update->guard->init != NULL || !update_keeps_value(test, store))
        return false;
    if (test != update->guard->condition)
        return test->parent->exact;
    return !node_contains(update->guard, store) || guard_holds_only_store(update);
}

/* Returns the node that the call is to replace. */
static const Node *drop_test(Rewrite *rewrite, const Update *update)
{
    const Node *store = update->write->operation, *test = whole_test(update);
    if (test != update->guard->condition) {
        const Node *other = node_child(test->parent, !node_position(test));
        Span span = test->parent->span;
        if (node_position(test) == 0)
            span.end = other->extent.start;
        else
            span.start = other->extent.end;
        rewrite_span(rewrite, span, "");
    } else if (node_contains(update->guard, store)) {
        return update->guard;
    } else {
        rewrite_statement(rewrite, update->guard, "");
    }
    return store;
}

/* `x = fmaxf(x, draw())`: the operand is evaluated once, ahead of the loop. */
static Call call_on_hoisted_operand(Repair *repair, Step *step)
{
    const Update *update = step->transaction->update;
    const Node *store = update->write->operation;
    g_autofree char *operand = update->operand != NULL ? quote(update->operand, NULL) : NULL;
    if (operand == NULL || update->guard != NULL || !node_is_statement(store) ||
        !node_contains(store, update->operand) || !node_has_effects(update->operand))
        return (Call){0};
    step->operand = rewrite_name(repair->rewrite, quote_name(update->write), "operand");
    const Call call = call_for(repair, step);
    g_autofree char *line = g_strdup_printf("const auto %s = %s;", step->operand, operand);
    if (call.text != NULL)
        rewrite_before(repair->rewrite, store, line);
    return call;
}

bool form_call(Repair *repair, const Transaction *transaction)
{
    const Update *update = transaction->update;
    if (transaction_does_more(transaction) || (update->guard && !can_drop_test(transaction)))
        return false;
    FOR_EACH (const Node, step, update->steps)
        if (!is_inner_step(update, step) && !can_drop_step(update, step))
            return false;
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(Condition));
    g_array_append_vals(conditions, &(Condition){update->test, update->test_holds},
                        !!update->guard);
    Step whole = {transaction, update->write, conditions, false, NULL};
    g_auto(Call) call = call_for(repair, &whole);
    if (call.text == NULL)
        call = call_on_hoisted_operand(repair, &whole);
    if (call.text == NULL)
        return false;
    const Node *store = update->write->operation;
    const Node *replaced = update->guard != NULL ? drop_test(repair->rewrite, update) : store;
    FOR_EACH (const Node, step, update->steps)
        if (!is_inner_step(update, step))
            rewrite_statement(repair->rewrite, node_statement(step), "");
    g_autofree char *statement = g_strconcat(call.text, ";", NULL);
    if (replaced != store)
        rewrite_statement(repair->rewrite, replaced, statement);
    else if (store->kind != NODE_CALL || call.means != MEANS_NATIVE)
        rewrite_expression(repair->rewrite, store, call.text);
    use_call(repair, &call, store);
    return true;
}

/* A thread's share */

bool form_share(Repair *repair, const Transaction *transaction)
{
    const Update *update = transaction->update;
    const Node *store = update->write->operation;
    if (transaction_does_more(transaction) || update->guard != NULL || update->reads->len != 1 ||
        update->steps->len == 0 || store->kind != NODE_ASSIGN || store->op != OP_NONE)
        return false;
    const Access *read = g_ptr_array_index(update->reads, 0);
    const NativeTarget written = {update->write, repair->portable, false};
    const NativeTarget loaded = {read, repair->portable, true};
    const bool starts_at_zero =
        update->family == FAMILY_SUM || update->family == FAMILY_OR || update->family == FAMILY_XOR;
    /* A minimum may start from any earlier value of the element, and so may a bitwise and. */
    g_autofree char *start = starts_at_zero ? g_strdup("0") : native_load(&loaded);
    g_autofree char *share = quote(node_child(store, 1), NULL);
    g_autofree char *call = share != NULL ? native_update(&written, update, share, NULL) : NULL;
    if (start == NULL || call == NULL || node_frame(read->node) != node_frame(store) ||
        (read->node->parent->kind == NODE_VARIABLE &&
         quote_mentions(read->node->parent->parent, read->node->parent->parent, "auto")))
        return false;
    rewrite_expression(repair->rewrite, read->node, start);
    rewrite_expression(repair->rewrite, store, call);
    return true;
}

/* Replay */

/* Whether the store goes, leaving the reads before it. */
static bool store_is_dropped(const Transaction *transaction)
{
    const Node *store = transaction->update->write->operation;
    FOR_EACH (const Access, read, transaction->reads)
        if (read->node->id >= node_end_id(store))
            return false;
    return node_is_statement(store);
}

/* The reads that are left outside the store. */
static GPtrArray *outer_reads(const Transaction *transaction)
{
    GPtrArray *reads = g_ptr_array_new();
    FOR_EACH (const Access, read, transaction->reads)
        if (!node_contains(transaction->update->write->operation, read->node))
            g_ptr_array_add(reads, (void *)read);
    return reads;
}

/* The value of the store's own expression, given the old value. */
static char *store_result(const Update *update, const char *old, bool wants_new)
{
    const Node *store = update->write->operation;
    if (!wants_new && (store->postfix || store->kind == NODE_CALL))
        return g_strdup(old);
    const Quoting quoting = {.reads = update->reads, .old = old};
    const bool once = store->kind == NODE_CALL || store->op != OP_NONE || update->reads->len == 1;
    return once && !value_has_effects(update) ? new_value(update, &quoting) : NULL;
}

/* `slot = n++`: the call stands where the store did. */
static bool replay_at_store(Repair *repair, const Update *update, const Call *call)
{
    const Node *store = update->write->operation;
    g_autofree char *result = store_result(update, call->text, false);
    if (result == NULL ||
        (!store->postfix && quote_element_type(update->write)->size < sizeof(int)))
        return false;
    const NodeKind user = store->parent->kind;
    const bool bare = store->postfix || !span_equal(store->span, store->extent) ||
                      user == NODE_VARIABLE || user == NODE_ASSIGN || user == NODE_RETURN ||
                      (user == NODE_INDEX && node_position(store) == 1);
    g_autofree char *text = g_strdup_printf(bare ? "%s" : "(%s)", result);
    rewrite_expression(repair->rewrite, store, text);
    return true;
}

static void replace_reads(Repair *repair, const GPtrArray *reads, const Access *except,
                          const char *name)
{
    FOR_EACH (const Access, read, reads)
        if (read != except)
            rewrite_expression(repair->rewrite, read->node, name);
}

/* `n++; list[n - 1] = i;`: the store becomes a local with the new value. */
static bool replay_after_store(Repair *repair, const Update *update, const Call *call,
                               const GPtrArray *reads)
{
    g_autofree char *value = store_result(update, call->text, true);
    if (value == NULL || !node_is_statement(update->write->operation))
        return false;
    const char *name = rewrite_name(repair->rewrite, quote_name(update->write), "now");
    g_autofree char *line =
        g_strdup_printf("const %s %s = %s;", quote_type(update->write), name, value);
    rewrite_statement(repair->rewrite, update->write->operation, line);
    replace_reads(repair, reads, NULL, name);
    return true;
}

/* The store, made on the local instead, for the code that follows it. */
static char *local_store(const Transaction *transaction, const char *name)
{
    const Update *update = transaction->update;
    const Node *store = update->write->operation;
    g_autoptr(GPtrArray) reads = g_ptr_array_copy(transaction->reads, NULL, NULL);
    g_ptr_array_add(reads, (void *)update->write);
    const Quoting quoting = {.reads = reads, .old = name};
    if (store->kind != NODE_CALL)
        return quote(store, &quoting);
    if (update_is_discarded(store)) {
        g_autofree char *value = new_value(update, &quoting);
        return value != NULL ? g_strdup_printf("%s = %s", name, value) : NULL;
    }
    const Access *last = g_ptr_array_index(transaction->reads, transaction->reads->len - 1);
    return last->node->id < store->id ? g_strdup(name) : NULL;
}

static bool replay_on_local(Repair *repair, const Transaction *transaction, const Call *call,
                            const GPtrArray *reads)
{
    const Access *write = transaction->update->write, *first = g_ptr_array_index(reads, 0);
    const bool dropped = store_is_dropped(transaction);
    const bool hoisted = transaction_always_runs(first->node);
    const char *name = rewrite_name(repair->rewrite, quote_name(write), "seen");
    g_autofree char *store = dropped ? NULL : local_store(transaction, name);
    if ((!dropped && store == NULL) || (!hoisted && g_str_equal(quote_type(write), "auto")))
        return false;
    const bool changes = !dropped && !g_str_equal(store, name);
    g_autofree char *line = hoisted ? g_strdup_printf("%s%s %s = %s;", changes ? "" : "const ",
                                                      quote_type(write), name, call->text)
                                    : g_strdup_printf("%s %s{};", quote_type(write), name);
    g_autofree char *taken = g_strdup_printf("(%s = %s)", name, call->text);
    rewrite_before(repair->rewrite, node_statement(first->node), line);
    rewrite_expression(repair->rewrite, first->node, hoisted ? name : taken);
    replace_reads(repair, reads, first, name);
    if (dropped)
        rewrite_statement(repair->rewrite, write->operation, "");
    else
        rewrite_expression(repair->rewrite, write->operation, store);
    return true;
}

/* `list[n] = i; n++;`: the call stands where the only read did. */
static bool fits_at_read(const Transaction *transaction, const Call *call, const GPtrArray *reads)
{
    const Access *read = g_ptr_array_index(reads, 0);
    return reads->len == 1 && store_is_dropped(transaction) && read->node->exact &&
           (call->means == MEANS_NATIVE || read->node->parent->kind == NODE_VARIABLE);
}

/* The read must come before the store on every way there, in the store's own function. */
static bool leads_store(const Update *update, const Access *read, const GArray *conditions)
{
    if (transaction_always_runs(read->node))
        return true;
    if (update->guard == NULL || conditions->len == 0)
        return false;
    const Node *test = g_array_index(conditions, Condition, 0).node;
    for (const Node *node = read->node; node != test; node = node->parent)
        if (!node_contains(test, node) || node->parent->kind == NODE_CONDITIONAL ||
            node->parent->op == OP_LOGICAL_AND || node->parent->op == OP_LOGICAL_OR)
            return false;
    return true;
}

bool form_replay(Repair *repair, const Transaction *transaction)
{
    const Update *update = transaction->update;
    const Node *store = update->write->operation;
    g_autoptr(GPtrArray) reads = outer_reads(transaction);
    FOR_EACH (const Access, read, reads)
        if (node_frame(read->node) != node_frame(store))
            return false;
    const Access *first = reads->len > 0 ? g_ptr_array_index(reads, 0) : NULL;
    const Access *at = first != NULL && first->node->id < store->id ? first : update->write;
    g_autoptr(GArray) conditions = transaction_conditions(transaction, at->node);
    if (conditions == NULL || (at == first && !leads_store(update, first, conditions)))
        return false;
    g_auto(Call) call = call_for(repair, &(Step){transaction, at, conditions, true, NULL});
    if (call.text == NULL)
        return false;
    bool done = true;
    if (first == NULL) {
        done = replay_at_store(repair, update, &call);
    } else if (at != first) {
        done = replay_after_store(repair, update, &call, reads);
    } else if (fits_at_read(transaction, &call, reads)) {
        rewrite_expression(repair->rewrite, first->node, call.text);
        rewrite_statement(repair->rewrite, store, "");
    } else {
        done = replay_on_local(repair, transaction, &call, reads);
    }
    if (done)
        use_call(repair, &call, store);
    return done;
}
