/* The barrier strategy: the fewest and narrowest barriers that put the colliding accesses in the
 * code's own order. The work is in order/, which the stage strategy shares. */
#include "engine/model/each.h"
#include "engine/repair/barrier/propose.h"

/* A block barrier straight after each racing store, whoever gets there. */
static void follow_stores(Rewrite *rewrite, const Race *race)
{
    const Node *last = NULL;
    FOR_EACH (const Access, access, race->accesses) {
        const Node *statement = node_statement(access->operation);
        if (access->kind != ACCESS_READ && statement != last) {
            rewrite_after(rewrite, statement, "__syncthreads();");
            last = statement;
        }
    }
}

void barrier_propose(const RepairRequest *request, GPtrArray *candidates)
{
    order_propose(request, STRATEGY_BARRIER, "There is no place for a barrier between these uses.",
                  follow_stores, candidates);
}
