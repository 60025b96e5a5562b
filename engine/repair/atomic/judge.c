/* Every collision is asked whether both its ends are now part of an indivisible step. An end that
 * is not was meant to see, or to come before, other threads' work; making it atomic would only hide
 * that. */
#include "engine/repair/atomic/judge.h"

#include "engine/analysis/flow.h"
#include "engine/diagnose/index.h"
#include "engine/model/each.h"
#include "engine/source/cite.h"

static const Transaction *covering(const Attempt *attempt, const Access *access)
{
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if (transaction_covers(transaction, access))
            return transaction;
    return NULL;
}

bool attempt_settles(const Attempt *attempt, const Access *access)
{
    return access->kind == ACCESS_ATOMIC || covering(attempt, access) != NULL ||
           g_ptr_array_find(attempt->mended, access, NULL);
}

/* Whether the two transactions may run in either order, as far as the code says. One thread that
 * runs first one kind of update and then another means an order. */
static bool are_rivals(const Transaction *a, const Transaction *b)
{
    if (a == NULL || b == NULL || span_equal(a->first->span, b->first->span))
        return true;
    const Family family = a->update->family;
    const bool guarded = a->update->guard != NULL && b->update->guard != NULL;
    return (family == b->update->family && family != FAMILY_OTHER) || guarded ||
           flow_fork(a->first, b->first) != NULL;
}

/* Whether a counter that becomes atomic picks the element, which is then the thread's own. */
static bool is_slot(const Attempt *attempt, const Access *store)
{
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        FOR_EACH (const Access, read, transaction->reads)
            if (address_depends_on(store->node, read))
                return true;
    return false;
}

static bool is_mended(const Attempt *attempt, const Collision *collision)
{
    const Access *a = collision->first, *b = collision->second;
    if (a->kind == ACCESS_WRITE && b->kind == ACCESS_WRITE && is_slot(attempt, a) &&
        is_slot(attempt, b))
        return true;
    if (a->kind == ACCESS_ATOMIC && b->kind == ACCESS_ATOMIC)
        return attempt->mended->len > 0;
    return attempt_settles(attempt, a) && attempt_settles(attempt, b) &&
           are_rivals(covering(attempt, a), covering(attempt, b));
}

static char *why_not_store(const Attempt *attempt, const Access *store, const Access *other,
                           bool across)
{
    const char *name = attempt->name;
    if (!attempt_settles(attempt, other))
        return g_strdup_printf(
            "Threads overwrite %s on %s with values that may differ. An "
            "atomic store would only hide that: one value would still be kept by "
            "chance. Decide which must stay, and use a minimum or a maximum, or "
            "give each %s its own element.",
            name, cite(store->node), across ? "block" : "thread");
    return g_strdup_printf("%s sets %s while other threads update it on %s, and an atomic "
                           "store could still wipe out their work. %s",
                           cite_opening(store->node), name, cite(other->node),
                           across ? "No barrier spans blocks: set it before the launch, with "
                                    "cudaMemset() or a kernel of its own."
                                  : "A barrier must stand between the two.");
}

static char *why_not_read(const Attempt *attempt, const Access *read, const Access *store,
                          bool across)
{
    const bool feeds_store = node_contains(store->operation, read->node) ||
                             attempt->race->finding->kind == RACE_NEIGHBOUR_UPDATE;
    const char *redesign = !across ? "The two must be put in order, by a barrier."
                           : feeds_store
                               ? "No barrier spans blocks: read from one buffer and write "
                                 "to a second buffer."
                               : "No barrier spans blocks: end the kernel after the "
                                 "writes, and read the result in a second kernel.";
    return g_strdup_printf("%s reads %s while other %s change it on %s. An atomic read "
                           "would only hide that: it could still come too early or too late. %s",
                           cite_opening(read->node), attempt->name, across ? "blocks" : "threads",
                           cite(store->node), redesign);
}

static char *why_not(const Attempt *attempt, const Collision *collision)
{
    const bool across = collision->reach & REACH_GRID;
    const Access *a = collision->first, *b = collision->second;
    if (a->in_library || b->in_library)
        return g_strdup_printf("%s is used inside a library's function on %s, where it cannot "
                               "be made atomic.",
                               attempt->name, cite((a->in_library ? a : b)->node));
    if (a->kind == ACCESS_ATOMIC && b->kind == ACCESS_ATOMIC)
        return g_strdup_printf("The atomics on %s have too narrow a scope. Declare it with "
                               "cuda::thread_scope_device, on the host as well.",
                               attempt->name);
    if (attempt_settles(attempt, a) && attempt_settles(attempt, b))
        return g_strdup_printf("The updates of %s on %s do not commute, so atomics "
                               "would leave the result to chance. Finish the first in all threads "
                               "before the second starts%s.",
                               attempt->name, cite_both(a->node, b->node),
                               across ? ", in a second kernel" : "");
    if (attempt_settles(attempt, a) || (b->kind == ACCESS_READ && !attempt_settles(attempt, b))) {
        a = collision->second;
        b = collision->first;
    }
    if (a->kind == ACCESS_READ && !collision->needs_order &&
        attempt->race->finding->kind == RACE_LOST_UPDATE)
        return g_strdup_printf(
            "%s uses %s as this thread's update on %s left it, so the threads would have "
            "to take turns at the whole step. Accumulate plain sums instead, and derive the rest "
            "once all threads have finished.",
            cite_opening(a->node), attempt->name, cite(b->node));
    return a->kind == ACCESS_READ ? why_not_read(attempt, a, b, across)
                                  : why_not_store(attempt, a, b, across);
}

/* Whether a barrier can deal with the collision once the others are mended. */
static bool can_follow(const Attempt *attempt, const Collision *collision)
{
    FOR_EACH (const Transaction, transaction, attempt->transactions)
        if ((transaction_holds(transaction, collision->first->node) &&
             !attempt_settles(attempt, collision->first)) ||
            (transaction_holds(transaction, collision->second->node) &&
             !attempt_settles(attempt, collision->second)))
            return false;
    return collision->needs_order && !(collision->reach & REACH_GRID);
}

char *attempt_objection(const Attempt *attempt, bool *partial)
{
    const Collision *left = NULL;
    bool any_mended = false;
    FOR_EACH_VALUE (const Collision, collision, attempt->race->collisions) {
        if (is_mended(attempt, collision))
            any_mended = true;
        else if (!can_follow(attempt, collision))
            return why_not(attempt, collision);
        else
            left = collision;
    }
    *partial = left != NULL;
    return any_mended || left == NULL ? NULL : why_not(attempt, left);
}
