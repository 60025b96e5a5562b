/* Another thread may use what an operation touches only after the thread that started it has
 * waited, and a barrier has followed. The wait is missing where no barrier could do that: there is
 * none to follow, or barriers stand there already. It then belongs before them. Nothing but waiting
 * can be meant, since the operation may be over at any moment anyway. */
#include "engine/diagnose/waits.h"

#include <string.h>

#include "engine/analysis/async.h"
#include "engine/analysis/flow.h"
#include "engine/analysis/group.h"
#include "engine/analysis/pipeline.h"
#include "engine/model/each.h"

static bool follows(const Node *from, const Node *to, bool past_barriers)
{
    return flow_reaches(from->kernel, from, to, past_barriers ? NULL : flow_is_block_barrier, NULL);
}

static bool is_one_thread(const Hazard *hazard)
{
    const HazardSide *sides = hazard->sides;
    return sides[0].has_thread && sides[1].has_thread &&
           memcmp(&sides[0].by, &sides[1].by, sizeof(ThreadId)) == 0;
}

static bool lacks_wait(const Flight *flight, const Node *start, const Node *use)
{
    bool ends_before = false, needs_barrier = false;
    FOR_EACH (const Node, wait, flight_ends(flight)) {
        ends_before |= follows(wait, use, true);
        needs_barrier |= follows(wait, use, false) && follows(start, use, false);
    }
    return !ends_before || !(needs_barrier || follows(use, start, false));
}

/* The kind's statement, in the names that the start is written with. */
static void append_code(GString *code, const char *pattern, const Access *start, const char *depth)
{
    const Node *object = async_object(start);
    g_autofree char *name = object != NULL ? node_text(object) : NULL;
    g_autofree char *call = node_text(start->operation);
    const char *callee = call != NULL ? strstr(call, start->operation->name) : NULL;
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '$')
            g_string_append(code, name);
        else if (*pattern == '#')
            g_string_append(code, depth);
        else if (*pattern == '@')
            g_string_append_len(code, call, callee != NULL ? callee - call : 0);
        else
            g_string_append_c(code, *pattern);
    }
}

/* Outside assembly, by the name of the number of stages if the block counts them by one. */
static char *spell_depth(const Access *start, const Node *statement)
{
    const unsigned depth = pipeline_depth(start, statement);
    FOR_EACH_NODE (node, statement->parent) {
        const Node *count = node->op == OP_REMAINDER ? node_child(node, 1) : NULL;
        if (depth == 0 || count == NULL || start->operation->assembly != NULL ||
            count->kind != NODE_NAME || !count->exact || !count->is_constant ||
            count->constant != start->variable->type->length || count->constant <= depth ||
            !variable_in_scope(count->variable, statement))
            continue;
        return g_strdup_printf("%s - %u", count->variable->name, (unsigned)count->constant - depth);
    }
    return g_strdup_printf("%u", depth);
}

static const Node *statement_above(const Node *statement)
{
    const unsigned position = node_position(statement);
    return statement->parent->kind == NODE_BLOCK && position > 0
               ? node_child(statement->parent, position - 1)
               : NULL;
}

/* A wait that stands there and lets the operation's group stay is replaced. Where a branch starts
 * all such operations and ends with its commit, the wait joins them. */
static void wait_before(Race *race, const Flight *flight, const Access *start,
                        const Node *statement)
{
    const AsyncKind *kind = async_kind_of(start);
    const Node *above = statement_above(statement), *last = above;
    while (last != NULL && node_contains(above, start->node) &&
           (last->kind == NODE_BLOCK || (last->kind == NODE_IF && last->otherwise == NULL)))
        last = node_child(last, last->children->len - 1);
    const bool replaces = above != NULL && async_is_wait(kind, above) && above->exact &&
                          !async_is_commit(kind, above) && !flight_covers(flight, statement, true);
    bool joins = last != above && last != NULL && async_is_commit(kind, last) &&
                 last->parent->kind == NODE_BLOCK && !kind->is_collective;
    FOR_EACH (const Access, other, start->variable->accesses)
        joins = joins && (async_kind_of(other) != kind || node_contains(last->parent, other->node));
    g_autoptr(GString) code = g_string_new(NULL);
    if (kind->commit != NULL && !joins && flight_covers(flight, statement, true)) {
        append_code(code, kind->commit, start, "0");
        g_string_append_c(code, '\n');
    }
    const bool counts = code->len == 0 && !joins && strchr(kind->wait, '#') != NULL;
    g_autofree char *depth = counts ? spell_depth(start, statement) : g_strdup("0");
    append_code(code, kind->wait, start, depth);
    const unsigned group = kind->is_collective ? type_group_width(async_object(start)->type) : 0;
    omissions_add(race->omissions,
                  (Omission){OMISSION_WAIT,
                             replaces ? above
                             : joins  ? last
                                      : statement,
                             replaces ? SIDE_INSTEAD
                             : joins  ? SIDE_AFTER
                                      : SIDE_BEFORE,
                             code->str, group == 0 && kind->is_collective ? WIDTH_BLOCK : group,
                             start});
}

void waits_add(Race *race, const Access *start, const Node *statement, OmissionSide side)
{
    const AsyncKind *kind = async_kind_of(start);
    g_autoptr(Flight) flight = flight_new(start);
    g_autoptr(GString) code = g_string_new(NULL);
    if (flight_covers(flight, NULL, true)) {
        append_code(code, kind->commit, start, "0");
        g_string_append_c(code, '\n');
    }
    append_code(code, kind->wait, start, "0");
    omissions_add(race->omissions,
                  (Omission){OMISSION_WAIT, statement, side, code->str, .cause = start});
}

/* The outermost statement around the use that does not start the operation; or NULL. */
static const Node *statement_apart(const Node *start, const Node *use)
{
    const Node *common = node_common_ancestor(start, use);
    return common->kind == NODE_BLOCK && common != use ? node_child_towards(common, use) : NULL;
}

static bool examine(Race *race, const Collision *collision, const Access *start,
                    const Access *other)
{
    if (async_kind_of(start) == NULL ||
        (start->kind == ACCESS_READ) == (other->kind == ACCESS_READ))
        return false;
    if (collision->hazard->lack != LACK_ORDER && collision->hazard->lack < LACK_WAIT)
        return false;
    const Node *use = other->operation;
    g_autoptr(Flight) flight = flight_new(start);
    const bool is_own = is_one_thread(collision->hazard);
    if (!is_own && !lacks_wait(flight, start->operation, use))
        return false;
    const AsyncKind *kind = async_kind_of(start);
    FOR_EACH (const Node, commit, race->kernel->nodes)
        if (kind->has_results && flight_ends(flight)->len == 0 && async_is_commit(kind, commit) &&
            flight_covers(flight, commit, true)) {
            waits_add(race, start, node_statement(commit), SIDE_AFTER);
            return true;
        }
    bool found = false;
    FOR_EACH (const Node, barrier, race->kernel->nodes)
        if (!(is_own && kind->is_global) && flow_is_block_barrier(barrier, NULL) &&
            flight_covers(flight, barrier, false) && follows(barrier, use, false)) {
            wait_before(race, flight, start, node_statement(barrier));
            found = true;
        }
    const Node *statement = statement_apart(start->operation, use);
    if ((found && (!is_own || !follows(start->operation, use, false))) || statement == NULL ||
        !flight_covers(flight, use, false))
        return found;
    const Node *above = statement_above(statement);
    wait_before(race, flight, start, above != NULL && node_is_barrier(above) ? above : statement);
    return true;
}

void waits_examine(Race *race)
{
    FOR_EACH_VALUE (Collision, collision, race->collisions)
        collision->has_omission |= examine(race, collision, collision->first, collision->second) ||
                                   examine(race, collision, collision->second, collision->first);
}
