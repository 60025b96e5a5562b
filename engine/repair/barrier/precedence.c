#include "engine/repair/barrier/precedence.h"

#include "engine/model/each.h"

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

void precedence_orient_fork(Constraint *constraint)
{
    const Access *a = constraint->from, *b = constraint->to;
    const Access *read = a->kind == ACCESS_READ ? a : b, *write = read == a ? b : a;
    bool hands_over = read->kind == ACCESS_READ && !follows_store(read, constraint->fork);
    constraint->from = hands_over ? write : read;
    constraint->to = hands_over ? read : write;
    bool in_place = read->kind == ACCESS_READ && arm_holds(constraint->fork, read, false);
    if (!hands_over && !in_place)
        constraint->mistake =
            "They stand in different arms of one branch, so the code does not say "
            "which is meant to come first. Write them as two branches in that order";
}

const char *precedence_mistake(const Constraint *constraint)
{
    if (constraint_is_overwrite(constraint) && !follows_store(constraint->from, NULL))
        return "The read comes before anything is stored, so a barrier between them would make "
               "sure that it reads garbage. Move the read below the store";
    return NULL;
}
