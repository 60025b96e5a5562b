/* The atomic strategy. It fits where the racing code would be right if threads took turns at it, in
 * any order. So it finds the race's transactions, makes each indivisible in the cheapest form that
 * can, and has the result judged. The forms and the judge are in atomic/. */
#include "engine/model/each.h"
#include "engine/repair/atomic/doubts.h"
#include "engine/repair/atomic/harmless.h"
#include "engine/repair/atomic/judge.h"
#include "engine/repair/atomic/native.h"
#include "engine/repair/atomic/single.h"
#include "engine/repair/edit/expand.h"
#include "engine/repair/strategy.h"
#include "engine/source/cite.h"
#include "engine/source/program.h"

static const struct {
    const char *how, *cost;
} MEANS[] = {
    [MEANS_NATIVE] = {"with an atomic", "threads that meet on one address take turns"},
    [MEANS_LOOP] = {"with a compare-and-swap loop",
                    "a thread retries when another got there first"},
    [MEANS_FILTERED_LOCK] = {"under a lock", "only threads that may still win take the lock"},
    [MEANS_LOCK] = {"under a lock", "every thread that gets there waits for one lock: slow"},
};

static void attempt_init(Attempt *attempt, const Race *race, bool portable)
{
    *attempt = (Attempt){.race = race,
                         .name = race->finding->variable,
                         .repair = {rewrite_new(race->kernel), portable, MEANS_NATIVE},
                         .transactions = transactions_of(race),
                         .mended = g_ptr_array_new()};
}

static void attempt_clear(Attempt *attempt)
{
    rewrite_free(attempt->repair.rewrite);
    g_ptr_array_unref(attempt->transactions);
    g_ptr_array_unref(attempt->mended);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* Editing */

/* Whether an earlier transaction was made from the same text, and has been edited already. */
static bool is_copy(const Attempt *attempt, const Transaction *transaction)
{
    FOR_EACH (const Transaction, earlier, attempt->transactions)
        if (span_equal(earlier->first->span, transaction->first->span) &&
            ((earlier->compound && transaction->compound) ||
             span_equal(earlier->update->write->node->span,
                        transaction->update->write->node->span)))
            return earlier != transaction;
    return false;
}

/* Atomics work on shared and global memory alone. */
static bool also_stores_locally(const Access *write)
{
    g_autoptr(GPtrArray) twins = program_twins(write->node);
    FOR_EACH (const Node, twin, twins)
        FOR_EACH (const Access, access, twin->kernel->accesses)
            if (access->node == twin && access->variable->storage == STORAGE_LOCAL &&
                access->kind == ACCESS_WRITE)
                return true;
    return false;
}

static bool make_lock_free(Repair *repair, const Transaction *transaction)
{
    if (transaction->compound || transaction->coupled->len > 0)
        return form_loop(repair, transaction);
    if (form_call(repair, transaction) || form_share(repair, transaction))
        return true;
    return transaction_does_more(transaction)
               ? form_replay(repair, transaction) || form_loop(repair, transaction)
               : form_loop(repair, transaction) || form_replay(repair, transaction);
}

static void refuse_transaction(Attempt *attempt, const Transaction *transaction)
{
    rewrite_refuse(attempt->repair.rewrite,
                   "The update of %s from %s on cannot become one atomic step: between "
                   "reading the value and storing it the code does more than compute, or it leaves "
                   "the statement. Compute this thread's contribution first, and then update %s in "
                   "one short statement.",
                   attempt->name, cite(transaction->first), attempt->name);
}

static bool edit_lock_free(Attempt *attempt)
{
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if (also_stores_locally(transaction->update->write) ||
            (!is_copy(attempt, transaction) && !make_lock_free(&attempt->repair, transaction)))
            return false;
    return true;
}

static bool is_locked(const Node *node)
{
    while (node != NULL && !(node->kind == NODE_CALL && g_strcmp0(node->name, "locked_if") == 0))
        node = node->parent;
    return node != NULL;
}

/* A lock excludes only those that take it, so it is all transactions or none. */
static void edit_locked(Attempt *attempt)
{
    rewrite_free(attempt->repair.rewrite);
    attempt->repair.rewrite = rewrite_new(attempt->race->kernel);
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if (is_locked(transaction->first))
            rewrite_refuse(attempt->repair.rewrite,
                           "%s holds the lock already. If only racecheck reports it, that is "
                           "because racecheck knows no locks; --device auto can tell.",
                           cite_opening(transaction->first));
    FOR_EACH (Transaction, transaction, attempt->transactions)
        if (also_stores_locally(transaction->update->write) &&
            node_frame(transaction->first)->parent != NULL)
            transaction_take_in_call(transaction);
    bool any_atomic = false;
    FOR_EACH (const Access, access, attempt->race->accesses)
        any_atomic |= access->kind == ACCESS_ATOMIC;
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if (!is_copy(attempt, transaction) &&
            (any_atomic ||
             !form_lock(&attempt->repair, transaction, attempt->transactions->len == 1)))
            refuse_transaction(attempt, transaction);
}

static void edit_harmless_reads(Attempt *attempt)
{
    FOR_EACH (const Access, read, attempt->race->accesses) {
        const char *why =
            attempt_settles(attempt, read) ? NULL : harmless_read(attempt->race, read);
        if (why != NULL && single_load(&attempt->repair, read)) {
            g_ptr_array_add(attempt->mended, (void *)read);
            attempt->reason = why;
        }
    }
}

static void edit_singles(Attempt *attempt)
{
    Repair *repair = &attempt->repair;
    const Race *race = attempt->race;
    if (single_narrow_scopes(repair, race, attempt->mended))
        attempt->reason = "The atomic holds only within a block, and several blocks meet in it.";
    if (single_unlocks(repair, race, attempt->mended))
        attempt->reason = "The lock is released by a plain store. It needs an atomic one, and "
                          "fences around what it guards.";
    if (attempt->transactions->len == 0 && single_list_pushes(repair, race, attempt->mended))
        attempt->reason =
            "Each thread links its item to the head that it replaces, so the two must "
            "be one exchange.";
    edit_harmless_reads(attempt);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    FOR_EACH (const Access, access, race->accesses)
        if (!attempt_settles(attempt, access))
            g_ptr_array_add(left, (void *)access);
    if (single_equal_stores(repair, race, left, attempt->mended))
        attempt->reason = "The threads all store the same value, so their order does not matter.";
}

/* Proposing */

static const char *why_it_fits(const Transaction *transaction)
{
    const Update *update = transaction->update;
    if (transaction->coupled->len > 0)
        return "The value and what is stored with it must come from one thread, so the test and "
               "all its stores become one step.";
    if (update->guard != NULL || transaction->compound)
        return "The test and the store become one step, so no thread acts on a value that another "
               "has changed since.";
    if (transaction_does_more(transaction))
        return "Each thread needs a value that no other gets, so it takes the one that its own "
               "update replaced.";
    if (update->family == FAMILY_OTHER)
        return "Reading and storing become one step, so no update is lost. The run must show that "
               "their order does not matter.";
    return "Reading and storing become one step, so no update is lost, and their order does not "
           "matter.";
}

static void describe(const Attempt *attempt, Candidate *candidate)
{
    const char *reason = attempt->reason;
    FOR_EACH (const Transaction, transaction, attempt->transactions) {
        reason = why_it_fits(transaction);
        FOR_EACH (const Access, companion, transaction->coupled) {
            const Variable *pair[] = {companion->variable, transaction->update->write->variable};
            for (size_t i = 0; i < G_N_ELEMENTS(pair); i++)
                if (pair[i] != attempt->race->variable &&
                    !g_ptr_array_find(candidate->companions, pair[i]->name, NULL))
                    g_ptr_array_add(candidate->companions, (void *)pair[i]->name);
        }
    }
    candidate->reason = g_strdup(reason);
    candidate->cost = g_strdup(MEANS[attempt->repair.means].cost);
}

static bool only_updates(const Attempt *attempt)
{
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if (transaction_does_more(transaction) || transaction->compound)
            return false;
    return attempt->mended->len == 0;
}

/* A claim, a ticket and a step under a test of the old value are meant to go to whoever comes
 * first. */
static bool may_vary(const Attempt *attempt)
{
    const Update *first = NULL;
    FOR_EACH (const Transaction, transaction, attempt->transactions) {
        const Update *update = transaction->update;
        if (update->value_used || (update->family == FAMILY_OTHER && update->guard != NULL))
            continue;
        first = first != NULL ? first : update;
        if (update->family == FAMILY_OTHER || update->family != first->family)
            return true;
    }
    return false;
}

/* The beginner's edit: every access that is left becomes atomic on its own. */
static void force(Attempt *attempt, Candidate *candidate)
{
    const Node *edited = NULL;
    FOR_EACH (const Access, access, attempt->race->accesses) {
        const Transaction *inside = NULL;
        FOR_EACH (const Transaction, transaction, attempt->transactions)
            inside = transaction_holds(transaction, access->node) ? transaction : inside;
        if (inside != NULL || attempt_settles(attempt, access) ||
            (edited != NULL && node_contains(edited, access->node)))
            continue;
        single_force(&attempt->repair, access);
        edited = access->operation;
    }
    candidate->patch = rewrite_patch(attempt->repair.rewrite, NULL);
}

/* Each is the fallback for an edit of the one before it, should the run veto that. */
typedef enum {
    VARIANT_BEST,
    VARIANT_PORTABLE, /* without what the oldest GPUs lack */
    VARIANT_LOCKED,   /* an element of less than a word may have no room or peace around it */
    VARIANT_NONE,
} Variant;

static Variant fallback_of(const Attempt *attempt, Variant variant)
{
    bool is_recent = false, is_narrow = false;
    FOR_EACH (const Transaction, transaction, attempt->transactions) {
        is_recent |= native_is_recent(transaction->update);
        is_narrow |= update_element_type(transaction->update->write)->size < sizeof(unsigned);
    }
    if (variant == VARIANT_BEST && is_recent)
        return VARIANT_PORTABLE;
    return is_narrow && attempt->repair.means == MEANS_LOOP && variant != VARIANT_LOCKED
               ? VARIANT_LOCKED
               : VARIANT_NONE;
}

/* Returns the variant to propose next. */
static Variant propose(const RepairRequest *request, GPtrArray *candidates, Variant variant)
{
    g_auto(Attempt) attempt;
    attempt_init(&attempt, request->race, variant != VARIANT_BEST);
    const bool is_lock_free = variant != VARIANT_LOCKED && edit_lock_free(&attempt);
    if (!is_lock_free)
        edit_locked(&attempt);
    edit_singles(&attempt);
    bool partial = false;
    g_autofree char *reason = attempt_objection(&attempt, &partial);
    FOR_EACH (const Transaction, transaction, attempt.transactions)
        reason = reason != NULL ? reason : doubts_about(transaction, request->race, request->races);
    if (reason != NULL) {
        Candidate *refusal = candidate_refuse(candidates, STRATEGY_ATOMIC, "%s", reason);
        if (request->forced)
            force(&attempt, refusal);
        else if (variant == VARIANT_BEST && request->race->finding->kind == RACE_COUNTER)
            expand_propose(request->race, STRATEGY_ATOMIC, candidates); /* it may hide the step */

        return VARIANT_NONE;
    }
    g_autoptr(Patch) edits = rewrite_patch(attempt.repair.rewrite, NULL);
    if ((!is_lock_free || edits == NULL) && variant == VARIANT_BEST)
        expand_propose(request->race, STRATEGY_ATOMIC, candidates);
    Candidate *candidate = candidate_propose(candidates, STRATEGY_ATOMIC, "%s %s %s",
                                             attempt.transactions->len > 0 ? "update" : "access",
                                             attempt.name, MEANS[attempt.repair.means].how);
    candidate->partial = partial;
    candidate->may_vary =
        may_vary(&attempt) && (request->choice == NULL || !request->choice->confirmed);
    candidate->independent =
        is_lock_free && !partial && !candidate->may_vary && only_updates(&attempt);
    describe(&attempt, candidate);
    return rewrite_finish(attempt.repair.rewrite, candidate) ? fallback_of(&attempt, variant)
                                                             : VARIANT_NONE;
}

void atomic_propose(const RepairRequest *request, GPtrArray *candidates)
{
    for (Variant variant = VARIANT_BEST; variant != VARIANT_NONE;)
        variant = propose(request, candidates, variant);
}
