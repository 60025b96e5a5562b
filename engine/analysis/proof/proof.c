/* The kernel is executed exactly, with the launch filled in, and the solver is asked whether any of
 * the obligations can hold. If none can, the same is tried with the arguments left open. */
#include "engine/analysis/proof/proof.h"

#include "engine/analysis/proof/obligations.h"
#include "engine/model/each.h"
#include "engine/model/names.h"
#include "engine/report/sentences/proof.h"
#include "engine/run/job.h"
#include "engine/source/cite.h"

enum {
    INTEGER_EFFORT = 5, /* as in Query */
    BIT_EFFORT = 100,
    BATCH = 8, /* obligations to one query, since most are easy and a query is not free */
    MOST_QUESTIONS = 2048, /* obligations of one kind */
    MOST_FAILURES = 4,     /* after so many, the search for suspects ends */
};

/* Asking */

static Proof no_proof(const char *why, const Node *node)
{
    if (node == NULL || node->span.file == NULL)
        return (Proof){PROOF_NONE, .obstacle = why};
    g_autofree char *text = g_strdup_printf(SAY_PROOF_AT, why, cite(node));
    return (Proof){PROOF_NONE, .obstacle = g_intern_string(text)};
}

static Answer ask(const Timeline *timeline, const Term *formula, ThreadId threads[2])
{
    const Facts *facts = &timeline->facts;
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    gint64 values[2][2][AXIS_ALL] = {0}; /* by side and Builtin */
    for (unsigned i = 0; i < 4 * AXIS_ALL; i++)
        g_ptr_array_add(
            asked,
            (void *)facts_side(facts, term_position(facts->terms, i / AXIS_ALL % 2, i % AXIS_ALL),
                               i / (2 * AXIS_ALL)));
    Query query = {formula, .asked = asked, .values = **values, .effort = INTEGER_EFFORT};
    Answer answer = solver_check(facts->execution, &query);
    if (answer != ANSWER_NO && !terms_instance(facts->terms)->is_general &&
        (answer == ANSWER_UNKNOWN || (formula->sources & FROM_UNKNOWN) == 0)) {
        query.by_bits = true; /* integers only approximate some operators */
        query.effort = BIT_EFFORT;
        const Answer exact = solver_check(facts->execution, &query);
        answer = exact != ANSWER_UNKNOWN ? exact : answer;
    }
    for (unsigned side = 0; side < 2; side++) {
        const gint64 *thread = values[side][BUILTIN_THREAD_INDEX];
        const gint64 *block = values[side][BUILTIN_BLOCK_INDEX];
        threads[side] =
            (ThreadId){{block[0], block[1], block[2]}, {thread[0], thread[1], thread[2]}};
    }
    return answer;
}

/* PROOF_OF_LAUNCH if none of the obligations can hold. Frees them. */
static Proof discharge(const Timeline *timeline, GArray *taken, unsigned most_failures)
{
    g_autoptr(GArray) obligations = taken;
    if (obligations == NULL || obligations->len > MOST_QUESTIONS)
        return no_proof(SAY_PROOF_TOO_LARGE, NULL);
    Terms *terms = timeline->facts.terms;
    Proof proof = {.kind = PROOF_OF_LAUNCH}, suspect = {.kind = PROOF_SUSPECT};
    unsigned failures = 0;
    for (unsigned start = 0; start < obligations->len && failures < most_failures; start += BATCH) {
        const Obligation *batch = &g_array_index(obligations, Obligation, start);
        const unsigned count = MIN(BATCH, obligations->len - start);
        const Term *any = term_number(terms, 0);
        for (unsigned i = 0; i < count; i++)
            any = term_or(terms, any, batch[i].formula);
        if (count > 1 && ask(timeline, any, suspect.threads) == ANSWER_NO)
            continue;
        for (unsigned i = 0; i < count && failures < most_failures; i++) {
            const Answer answer = ask(timeline, batch[i].formula, suspect.threads);
            if (answer == ANSWER_YES && batch[i].doubt == NULL)
                return suspect;
            if (answer != ANSWER_NO && failures++ == 0)
                proof = no_proof(answer == ANSWER_YES ? batch[i].doubt : SAY_PROOF_UNDECIDED,
                                 batch[i].node);
        }
    }
    return proof;
}

static Proof prove_timeline(Timeline *timeline)
{
    const unsigned most = terms_instance(timeline->facts.terms)->is_general ? 1 : MOST_FAILURES;
    Proof proof = discharge(timeline, obligations_of_barriers(timeline, true), most);
    if (proof.kind != PROOF_OF_LAUNCH)
        return proof;
    proof = discharge(timeline, obligations_of_barriers(timeline, false), 1);
    timeline->narrowest = proof.kind == PROOF_OF_LAUNCH ? WIDTH_THREAD : WIDTH_BLOCK;
    proof = discharge(timeline, obligations_of_races(timeline), most);
    if (proof.kind == PROOF_OF_LAUNCH)
        proof = discharge(timeline, obligations_of_copies(timeline), 1);
    return proof.kind == PROOF_OF_LAUNCH
               ? discharge(timeline, obligations_of_bounds(timeline), most)
               : proof;
}

static Proof prove(const Kernel *kernel, const Instance *instance)
{
    g_autoptr(Execution) execution = symbolic_execute(kernel, instance);
    if (execution->obstacle != NULL)
        return no_proof(execution->obstacle, execution->stopped_at);
    const Node *stray = NULL;
    g_autofree Target *targets = targets_find(execution, &stray);
    if (targets == NULL)
        return no_proof(SAY_PROOF_POINTER, stray);
    Timeline timeline = {{.execution = execution, .terms = execution->terms},
                         (const Event *)execution->events->data,
                         execution->events->len,
                         .targets = targets};
    return prove_timeline(&timeline);
}

/* Remembering */

/* Equal for instances that the prover cannot tell apart. */
static char *key_of(const Kernel *kernel, const Instance *instance)
{
    const Launch *launch = instance->launch;
    GString *key = g_string_new(NULL);
    g_string_printf(key, "proof %d %u %u %u %u %u %u", instance->is_general, launch->block.x,
                    launch->block.y, launch->block.z, launch->grid.x, launch->grid.y,
                    launch->grid.z);
    for (unsigned word = 0; !instance->is_general && word < LAUNCH_ARGUMENTS; word++) {
        const Pointee *pointee = &launch->pointees[word];
        const Variable *parameter =
            word < kernel->parameters->len ? kernel->parameters->pdata[word] : NULL;
        guint64 value = launch->arguments[word];
        if (parameter != NULL && parameter->type->kind == TYPE_FLOAT)
            continue;
        if (parameter != NULL && parameter->type->kind == TYPE_POINTER && pointee->after > 0) {
            const guint64 allocation = value - pointee->before;
            for (value = 0;
                 launch->arguments[value] - launch->pointees[value].before != allocation;)
                value++;
        }
        g_string_append_printf(
            key, " %" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT ":%d", value,
            pointee->before, pointee->after, pointee->is_variable);
    }
    g_string_append_printf(key, " %u", instance->is_general ? 0 : launch->dynamic_bytes);
    return g_string_free(key, FALSE);
}

static Proof recall(const Kernel *kernel, const Instance *instance)
{
    g_autofree char *key = key_of(kernel, instance);
    g_autoptr(Facts) facts = facts_take(kernel);
    if (facts->proofs == NULL)
        facts->proofs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Proof *known = g_hash_table_lookup(facts->proofs, key);
    const Proof proof = known != NULL ? *known : prove(kernel, instance);
    if (known == NULL && !job_current_cancelled(NULL))
        g_hash_table_insert(facts->proofs, g_steal_pointer(&key), g_memdup2(&proof, sizeof proof));
    return proof;
}

/* clang and nvcc may mangle a static kernel differently. */
static bool is_same_signature(const char *first, const char *second)
{
    if (first == second || second == NULL)
        return first == second;
    g_autofree char *mine = names_demangled(first), *yours = names_demangled(second);
    return g_str_equal(mine, yours);
}

/* NULL unless just one can be the launch's. */
static const Kernel *kernel_of(const Program *program, const Launch *launch)
{
    const Kernel *found = NULL;
    FOR_EACH (const Kernel, kernel, program->kernels) {
        if (kernel->name != launch->kernel || !is_same_signature(kernel->symbol, launch->symbol))
            continue;
        if (found != NULL && !span_equal(found->span, kernel->span))
            return NULL;
        found = kernel;
    }
    return found;
}

Proof proof_of_launch(const Program *program, const Launch *launch)
{
    const Kernel *kernel = kernel_of(program, launch);
    if (kernel == NULL)
        return no_proof(SAY_PROOF_NO_SOURCE, NULL);
    Proof proof = recall(kernel, &(Instance){.launch = launch});
    if (proof.kind == PROOF_OF_LAUNCH &&
        recall(kernel, &(Instance){launch, .is_general = true}).kind == PROOF_OF_LAUNCH)
        proof.kind = PROOF_FOR_ALL;
    return proof;
}
