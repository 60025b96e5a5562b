/* A wait for a phase that never ends would hang. So bulk copies alone must fill the buffer, each on
 * the one barrier object or on that of its stage, and the phase must follow from the counter of the
 * one loop that reads it. */
#include "engine/diagnose/phases.h"

#include <string.h>

#include "engine/analysis/flow.h"
#include "engine/analysis/induction.h"
#include "engine/analysis/pipeline.h"
#include "engine/model/each.h"

/* Every interface names the barrier object after the target. */
static const Access *barrier_of(const Access *copy)
{
    g_autoptr(GPtrArray) operands = node_accesses(copy->operation);
    const Access *last = NULL;
    FOR_EACH (const Access, operand, operands)
        if (operand->operation == copy->operation && operand->variable->storage == STORAGE_SHARED)
            last = operand;
    const char *name =
        copy->operation->assembly ? copy->operation->assembly : copy->operation->name;
    return last != NULL && last->variable != copy->variable && name != NULL &&
                   g_pattern_match_simple("*async?bulk*", name) &&
                   type_innermost(last->variable->type)->size == sizeof(guint64)
               ? last
               : NULL;
}

static bool have_one_stage(const Access *a, const Access *b)
{
    g_autoptr(Path) first = pipeline_path(a);
    g_autoptr(Path) second = pipeline_path(b);
    return first->steps->len > 0 && second->steps->len > 0 &&
           step_overlap(path_step(first, 0), path_step(second, 0)) == PATHS_SAME;
}

static const Node *outermost_loop(const Node *node)
{
    const Node *loop = NULL;
    for (const Node *outer = node; outer != NULL; outer = outer->parent)
        if (node_repeats(outer, node) && (outer->kind != NODE_DO || !outer->condition->is_constant))
            loop = outer;
    return loop;
}

/* The variable that goes 0, 1, 2, ... in the loop's rounds; or NULL. */
static const Variable *counter_of(const Node *loop)
{
    if (loop == NULL || !induction_is_self_contained(loop) || loop->step == NULL ||
        loop->step->kind != NODE_INCREMENT || loop->step->op != OP_ADD ||
        loop->body->kind != NODE_BLOCK)
        return NULL;
    const Variable *counter = node_child(loop->step, 0)->variable;
    const Node *start = counter != NULL ? counter->initialiser : NULL;
    return start != NULL && start->is_constant && start->knob == NULL && start->constant == 0
               ? counter
               : NULL;
}

static bool names(const Node *node, const Variable *variable)
{
    return node_resolve(node)->kind == NODE_NAME && node_resolve(node)->variable == variable;
}

/* Of a read of the stage `k`, `k % n` or `k & (n - 1)`, in the loop that `k` counts. */
static bool spell_stage(const Access *read, const Variable *counter, GString *object,
                        GString *phase)
{
    g_autoptr(Path) path = pipeline_path(read);
    const Selector *step = path->steps->len > 0 ? path_step(path, 0) : NULL;
    if (step == NULL || step->constant != 0 || step->addends->len != 1)
        return false;
    const Node *stage = node_resolve(step->addends->pdata[0]);
    if (names(stage, counter)) {
        g_string_append_printf(object, "[%s]", counter->name);
        g_string_assign(phase, "0");
        return true;
    }
    if (stage->kind != NODE_BINARY || !stage->exact || !names(node_child(stage, 0), counter) ||
        node_frame(stage) != node_frame(counter->declaration))
        return false;
    const Node *bound = node_child(stage, 1);
    g_autofree char *index = node_text(stage);
    g_autofree char *count = node_text(bound);
    g_string_append_printf(object, "[%s]", index);
    if (stage->op == OP_REMAINDER && bound->children->len == 0)
        g_string_printf(phase, "%s / %s %% 2", counter->name, count);
    else if (stage->op == OP_AND && bound->knob == NULL && bound->constant + 1 == step->length)
        g_string_printf(phase, "%s / %u %% 2", counter->name, step->length);
    else
        return false;
    return bound->is_constant;
}

/* In the copy's own interface. */
static char *spell_wait(const Access *copy, const Variable *barrier, const char *object,
                        const char *phase)
{
    if (type_innermost(barrier->type)->kind == TYPE_RECORD)
        return g_strdup_printf("%s.wait_parity(%s);", object, phase);
    g_autofree char *call = copy->operation->assembly == NULL ? node_text(copy->operation) : NULL;
    const char *callee = call != NULL ? strstr(call, copy->operation->name) : NULL;
    if (callee != NULL)
        return g_strdup_printf("while (!%.*smbarrier_try_wait_parity(&%s, %s)) {}",
                               (int)(callee - call), call, object, phase);
    return g_strdup_printf(
        "asm volatile(\"{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%%0], %%1; "
        "@!p bra again; }\"\n\t:: \"r\"((unsigned)__cvta_generic_to_shared(&%s)), \"r\"((int)(%s)) "
        ": "
        "\"memory\");",
        object, phase);
}

bool phases_await(Race *race, const Access *copy, const Access *read)
{
    const Access *barrier = barrier_of(copy);
    const Node *loop = outermost_loop(read->node);
    if (barrier == NULL || read->kind != ACCESS_READ)
        return false;
    const bool has_stages = barrier->variable->type->kind == TYPE_ARRAY;
    bool repeats = has_stages;
    FOR_EACH (const Access, store, copy->variable->accesses) {
        if (store->kind == ACCESS_READ || store->operation == read->operation)
            continue;
        const Access *own = barrier_of(store);
        if (own == NULL || own->variable != barrier->variable ||
            (has_stages && !have_one_stage(store, own)))
            return false;
        const Node *around = outermost_loop(store->node);
        repeats |= around != NULL && (around == loop || flow_fork(store->node, read->node) != NULL);
    }
    const Variable *counter = counter_of(loop);
    g_autoptr(GString) object = g_string_new(barrier->variable->name);
    g_autoptr(GString) phase = g_string_new("0");
    if (repeats && counter != NULL)
        g_string_printf(phase, "%s %% 2", counter->name);
    if (repeats && (counter == NULL || (has_stages && !spell_stage(read, counter, object, phase))))
        return false;
    const Node *block = repeats ? loop->body : node_common_ancestor(copy->node, read->node);
    while (block->kind != NODE_BLOCK && block != read->node)
        block = node_child_towards(block, read->node);
    if (block == read->node || !node_contains(block, read->node))
        return false;
    const Node *statement = node_child_towards(block, read->node);
    if (node_contains(statement, copy->node) || !variable_in_scope(barrier->variable, statement))
        return false;
    FOR_EACH_VALUE (const Omission, known, race->omissions)
        if (known->kind == OMISSION_WAIT && known->statement->parent == block &&
            known->statement->id < statement->id && strstr(known->code, object->str) != NULL)
            return true;
    g_autofree char *code = spell_wait(copy, barrier->variable, object->str, phase->str);
    omissions_add(race->omissions,
                  (Omission){OMISSION_WAIT, statement, SIDE_BEFORE, code, .cause = copy});
    return true;
}
