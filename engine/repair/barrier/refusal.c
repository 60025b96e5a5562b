#include "engine/repair/barrier/refusal.h"

#include "engine/analysis/uniform.h"
#include "engine/report/sentences/barrier.h"
#include "engine/source/cite.h"
#include "engine/source/launches.h"

char *refusal_of_divergence(const Constraint *constraint)
{
    return g_strdup_printf(SAY_BARRIER_DIVERGES, constraint->from->variable->name,
                           cite_both(constraint->from->node, constraint->to->node));
}

char *refusal_of_constraint(const Constraint *constraint, const char *detail)
{
    const char *name = constraint->from->variable->name;
    const Node *from = node_statement(constraint->from->operation);
    const Node *to = node_statement(constraint->to->operation);
    const char *lines = cite_both(constraint->from->node, constraint->to->node);
    if (constraint->width == WIDTH_GRID && launches_of(from->kernel) != LAUNCHES_COOPERATIVE)
        return g_strdup_printf(constraint->collision->reach & REACH_GRID
                                   ? SAY_BARRIER_BLOCKS_MEET
                                   : SAY_BARRIER_BLOCKS_MAY_MEET,
                               name, lines);
    if (constraint->mistake != NULL || detail != NULL)
        return g_strdup_printf(SAY_BARRIER_NOT_ENOUGH, name, lines,
                               detail != NULL ? detail : constraint->mistake);
    if (constraint_is_overwrite(constraint) && node_contains(from, to))
        return g_strdup_printf(SAY_BARRIER_ONE_STATEMENT, lines, name);
    const char *doubt =
        node_unsound(from) != NULL ? node_unsound(from) : uniform_unknown_entry(from);
    if (doubt != NULL)
        return g_strdup_printf(SAY_BARRIER_UNSOUND, name, lines, doubt);
    if (!from->exact && span_equal(from->span, to->span))
        return g_strdup_printf(SAY_BARRIER_IN_MACRO, name, lines);
    return refusal_of_divergence(constraint);
}

char *refusal_of_collision(const Collision *collision)
{
    return g_strdup_printf(collision->reach & REACH_GRID ? SAY_BARRIER_THERE_FOR_BLOCKS
                                                         : SAY_BARRIER_THERE,
                           collision->first->variable->name,
                           cite_both(collision->first->node, collision->second->node));
}
