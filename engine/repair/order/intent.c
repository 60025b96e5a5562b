#include "engine/repair/order/intent.h"

#include "engine/diagnose/index.h"
#include "engine/model/each.h"

const char intent_swept_by_loop[] =
    "The loop updates the array in place, a part in each round, so a later round would read what "
    "an earlier one has already changed. Write to a second buffer";
const char intent_swept_by_statements[] =
    "The array is updated in place, a part in each statement, so a later statement would read what "
    "an earlier one has already changed. Read all the parts into locals first";

static bool is_node(const Node *node, const void *other)
{
    return node == other;
}

/* Whether some store can come before the read, other than by way of `avoided`. */
static bool follows_store(const Access *read, const Node *avoided)
{
    const Variable *variable = read->variable;
    if (variable->storage != STORAGE_SHARED || variable->escapes)
        return true;
    const Node *goal = avoided != NULL ? avoided : read->operation;
    FOR_EACH (const Access, store, variable->accesses)
        if (store->kind != ACCESS_READ &&
            (avoided == NULL || !node_contains(avoided, store->operation)) &&
            flow_reaches(goal->kernel, store->operation, goal, is_node, avoided))
            return true;
    return false;
}

static bool arm_holds(const Node *fork, const Access *member, bool reads)
{
    const Node *arm = node_child_towards(fork, member->operation);
    FOR_EACH (const Access, access, member->variable->accesses)
        if ((access->kind == ACCESS_READ) == reads && node_contains(arm, access->operation))
            return true;
    return false;
}

void intent_orient_fork(Demand *demand)
{
    const Access *a = demand->from, *b = demand->to;
    const Access *read = a->kind == ACCESS_READ ? a : b, *write = read == a ? b : a;
    bool hands_over = read->kind == ACCESS_READ && !follows_store(read, demand->fork);
    demand->from = hands_over ? write : read;
    demand->to = hands_over ? read : write;
    bool in_place = read->kind == ACCESS_READ && arm_holds(demand->fork, read, false);
    if (!hands_over && !in_place)
        demand->mistake = "They stand in different arms of one branch, so the code does not say "
                          "which is meant to come first. Write them as two branches in that order";
}

/* Whether the read goes into the stored value, or decides whether it is stored. */
static bool feeds(const Access *read, const Access *write)
{
    const Node *store = write->operation;
    if (store->kind == NODE_ASSIGN && value_depends_on(node_child(store, 1), read))
        return true;
    for (const Node *outer = store->parent; outer != NULL; outer = outer->parent)
        if (outer->kind == NODE_IF && value_depends_on(outer->condition, read))
            return true;
    return false;
}

Sweep intent_continued(const Demand *demand, const Access *earlier_read)
{
    Sweep worst = SWEEP_HARMLESS;
    if (demand->loop != NULL || demand->to->kind != ACCESS_READ)
        return worst;
    FOR_EACH (const Access, store, demand->from->variable->accesses) {
        if (store->kind != ACCESS_WRITE || !feeds(demand->to, store))
            continue;
        const Sweep sweep = sweep_written_out((const Access *const[]){demand->from, earlier_read},
                                              (const Access *const[]){store, demand->to});
        worst = MAX(worst, sweep);
    }
    return worst;
}

static bool continues_mixed_sweep(const Demand *demand)
{
    const Access *write = demand->from;
    FOR_EACH (const Access, read, write->variable->accesses)
        if (write->kind == ACCESS_WRITE && read->kind == ACCESS_READ && feeds(read, write) &&
            intent_continued(demand, read) >= SWEEP_MIXED)
            return true;
    return false;
}

const char *intent_mistake(const Demand *demand)
{
    const Access *from = demand->from, *to = demand->to;
    if (demand_is_overwrite(demand) && !follows_store(from, NULL))
        return "The read comes before anything is stored, so a barrier between them would make "
               "sure that it reads garbage. Move the read below the store";
    if ((from->kind == ACCESS_READ) == (to->kind == ACCESS_READ))
        return NULL;
    const Access *read = from->kind == ACCESS_READ ? from : to, *write = read == from ? to : from;
    const Sweep sweep = sweep_of(write, read);
    if (sweep == SWEEP_CHUNKS && (demand->loop != NULL || feeds(read, write)))
        return "Each thread walks its own run of elements and reads into its neighbour's, so "
               "ordering the iterations would mix old values with new. Write to a second buffer";
    if ((sweep == SWEEP_MIXED || (sweep == SWEEP_BEHIND && demand_is_overwrite(demand))) &&
        feeds(read, write))
        return intent_swept_by_loop;
    return continues_mixed_sweep(demand) ? intent_swept_by_statements : NULL;
}
