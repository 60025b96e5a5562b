/* A proxy fence, a wait at the end and a barrier at either end of the kernel change no result. A
 * barrier of the cluster elsewhere keeps a store and a use in the order in which they are written.
 */
#include "engine/diagnose/hopper.h"

#include <string.h>

#include "engine/analysis/async.h"
#include "engine/analysis/flow.h"
#include "engine/analysis/pipeline.h"
#include "engine/diagnose/phases.h"
#include "engine/diagnose/waits.h"
#include "engine/model/each.h"
#include "engine/report/sentences/hopper.h"

static bool is_between_blocks(const Hazard *hazard)
{
    return hazard->space == SPACE_SHARED && hazard->reach & REACH_GRID;
}

/* That of the side which is not a thread's own. */
static Agent agent_of(const Hazard *hazard)
{
    return hazard->sides[0].agent ? hazard->sides[0].agent : hazard->sides[1].agent;
}

RaceKind hopper_kind(const Hazard *hazard)
{
    if (hazard->lack == LACK_PROXY_FENCE)
        return RACE_MISSING_PROXY_FENCE;
    if (hazard->lack == LACK_WAIT || (hazard->lack == LACK_EXIT_SYNC && agent_of(hazard)))
        return RACE_MISSING_WAIT;
    return is_between_blocks(hazard) || hazard->lack == LACK_EXIT_SYNC ? RACE_IN_CLUSTER
                                                                       : RACE_UNKNOWN;
}

const char *hopper_reason(const Hazard *hazard)
{
    static const char *const flights[AGENT_COUNT] = {[AGENT_THREAD] = SAY_COPY_IN_FLIGHT,
                                                     [AGENT_COPY] = SAY_COPY_IN_FLIGHT,
                                                     [AGENT_BULK_LOAD] = SAY_BULK_LOAD_IN_FLIGHT,
                                                     [AGENT_BULK_STORE] = SAY_BULK_STORE_IN_FLIGHT,
                                                     [AGENT_WGMMA] = SAY_WGMMA_IN_FLIGHT};
    switch (hazard->lack) {
    case LACK_PROXY_FENCE:
        return hazard->sides[0].kind == ACCESS_READ ? SAY_READ_LACKS_PROXY_FENCE
                                                    : SAY_LACKS_PROXY_FENCE;
    case LACK_EXIT_SYNC:
        return agent_of(hazard) ? SAY_EXIT_IN_FLIGHT : SAY_BLOCK_HAS_EXITED;
    case LACK_START_SYNC:
        return SAY_BLOCK_HAS_NOT_STARTED;
    case LACK_WAIT:
        return flights[agent_of(hazard)];
    default:
        return SAY_CLUSTER_UNORDERED;
    }
}

static bool is_cluster(const Type *type)
{
    return g_str_has_suffix(type->name, "::cluster_group");
}

static bool is_cluster_barrier(const Node *node, G_GNUC_UNUSED const void *data)
{
    if (node->kind == NODE_CALL && g_strcmp0(node->name, "__cluster_barrier_wait") == 0)
        return true;
    if (node->assembly != NULL)
        return strstr(node->assembly, "barrier.cluster.wait") != NULL &&
               strstr(node->assembly, ".relaxed") == NULL;
    return node_is_barrier(node) && node->children->len > 0 &&
           is_cluster(node_child(node, 0)->type);
}

static bool sync_cluster(Race *race, const Node *statement, OmissionSide side, const Access *cause)
{
    g_autofree char *code = NULL;
    FOR_EACH (const Variable, variable, race->kernel->variables)
        if (code == NULL && is_cluster(variable->type) && variable_in_scope(variable, statement))
            code = g_strconcat(variable->name, ".sync();", NULL);
    omissions_add(
        race->omissions,
        (Omission){OMISSION_CLUSTER_BARRIER, statement, side,
                   code != NULL ? code : "__cluster_barrier_arrive();\n__cluster_barrier_wait();",
                   WIDTH_GRID, cause});
    return true;
}

/* Every thread must get there: one that has left would not be waited for, nor wait. */
static bool end_kernel(Race *race, const Access *access, Agent agent)
{
    const Node *body = race->kernel->body, *last = node_child(body, body->children->len - 1);
    FOR_EACH_NODE (node, body)
        if (node->kind == NODE_RETURN && node != last && node_frame(node) == body &&
            flow_reaches(race->kernel, access->operation, node, NULL, NULL))
            return false;
    const OmissionSide side = last->kind == NODE_RETURN ? SIDE_BEFORE : SIDE_AFTER;
    if (agent == AGENT_THREAD)
        return sync_cluster(race, last, side, access);
    if (agent != AGENT_BULK_STORE || async_kind_of(access) == NULL)
        return false;
    waits_add(race, access, last, side);
    return true;
}

/* As CUDA's manual has it, the fence goes before the barrier that hands the stores over. */
static bool fence_proxy(Race *race, const Access *store, const Access *use)
{
    const Kernel *kernel = race->kernel;
    const char *code = store->variable->storage == STORAGE_SHARED
                           ? "asm volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\");"
                           : "asm volatile(\"fence.proxy.async;\" ::: \"memory\");";
    const Node *place = NULL;
    if (!flow_reaches(kernel, store->operation, use->operation, flow_is_block_barrier, NULL))
        FOR_EACH (const Node, barrier, kernel->nodes)
            if (flow_is_block_barrier(barrier, NULL) &&
                flow_reaches(kernel, barrier, use->operation, flow_is_block_barrier, NULL) &&
                flow_reaches(kernel, store->operation, barrier, NULL, NULL)) {
                place = node_statement(barrier);
                omissions_add(race->omissions, (Omission){OMISSION_PROXY_FENCE, place, SIDE_BEFORE,
                                                          code, .cause = use});
            }
    if (place == NULL)
        omissions_add(race->omissions,
                      (Omission){OMISSION_PROXY_FENCE, node_statement(use->operation), SIDE_BEFORE,
                                 code, .cause = use});
    return true;
}

/* `a[i] += x` in several blocks is a lost update, which no barrier mends. */
static bool is_plain_update(const Access *access)
{
    FOR_EACH (const Access, other, access->variable->accesses)
        if (!access->in_library && other->kind != access->kind &&
            node_statement(other->node) == node_statement(access->node) && !other->in_library)
            return true;
    return false;
}

/* One barrier between the two, in place of a block's if there is one; or, if the cluster has one
 * there, another after the second, for the next round of their loop. */
static bool order_blocks(Race *race, const Collision *collision)
{
    const Access *first = collision->first, *second = collision->second;
    const Node *common = node_common_ancestor(first->operation, second->operation);
    if (common->kind != NODE_BLOCK || first->kind == second->kind || is_plain_update(first) ||
        is_plain_update(second))
        return false;
    /* A read that nothing was handed to may have been meant to come second. */
    if (first->kind == ACCESS_READ &&
        flow_reaches(race->kernel, NULL, first->operation, is_cluster_barrier, NULL))
        return false;
    const Node *from = node_child_towards(common, first->operation),
               *to = node_child_towards(common, second->operation);
    if (!flow_reaches(race->kernel, first->operation, second->operation, is_cluster_barrier, NULL))
        return flow_reaches(race->kernel, second->operation, first->operation, is_cluster_barrier,
                            NULL) &&
               sync_cluster(race, to, SIDE_AFTER, second);
    for (unsigned index = node_position(from) + 1; index < node_position(to); index++) {
        const Node *between = node_child(common, index);
        if (flow_is_block_barrier(between, NULL) && between->exact &&
            between->call == CALL_BLOCK_BARRIER)
            return sync_cluster(race, between, SIDE_INSTEAD, second);
    }
    return sync_cluster(race, to, SIDE_BEFORE, second);
}

static bool examine(Race *race, const Collision *collision)
{
    const Hazard *hazard = collision->hazard;
    const Access *earlier = collision->is_reversed ? collision->second : collision->first;
    const Access *later = collision->is_reversed ? collision->first : collision->second;
    switch (hazard->lack) {
    case LACK_PROXY_FENCE:
        return fence_proxy(race, earlier, later);
    case LACK_WAIT:
        return agent_of(hazard) == AGENT_BULK_LOAD &&
               (phases_await(race, earlier, later) || phases_await(race, later, earlier));
    case LACK_EXIT_SYNC:
        return end_kernel(race, earlier, agent_of(hazard));
    case LACK_START_SYNC:
        return sync_cluster(race, node_child_towards(race->kernel->body, earlier->operation),
                            SIDE_BEFORE, earlier);
    default:
        return is_between_blocks(hazard) && agent_of(hazard) == AGENT_THREAD &&
               order_blocks(race, collision);
    }
}

void hopper_examine(Race *race)
{
    FOR_EACH_VALUE (Collision, collision, race->collisions)
        collision->has_omission |= examine(race, collision);
    /* With that wait, the copies into one stage no longer meet either. */
    FOR_EACH_VALUE (const Omission, omission, race->omissions) {
        const bool is_staged = omission->kind == OMISSION_WAIT && omission->side == SIDE_INSTEAD &&
                               pipeline_depth(omission->cause, omission->statement) > 0;
        FOR_EACH_VALUE (Collision, collision, race->collisions) {
            const Hazard *hazard = collision->hazard;
            collision->has_omission |=
                omission->kind == OMISSION_WAIT && hazard->sides[0].agent &&
                hazard->sides[1].agent &&
                (is_staged || (agent_of(hazard) == AGENT_BULK_LOAD && hazard->lack == LACK_WAIT));
        }
    }
}
