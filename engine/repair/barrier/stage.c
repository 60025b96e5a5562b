/* The stage strategy: a statement that reads what a neighbour overwrites is parted into a read, a
 * barrier and a store. The work is in order/, which the barrier strategy shares. */
#include "engine/model/each.h"
#include "engine/repair/barrier/propose.h"

/* Each racing store's value goes through a temporary and a block barrier, whoever gets there. */
static void stage_stores(Rewrite *rewrite, const Race *race)
{
    FOR_EACH (const Access, access, race->accesses) {
        const Node *store = access->operation;
        if (access->kind != ACCESS_WRITE || store->kind != NODE_ASSIGN)
            continue;
        const char *name = rewrite_name(rewrite, race->variable->name, "next");
        g_autofree char *value = node_text(node_child(store, 1));
        g_autofree char *lines = g_strdup_printf("auto %s = %s;\n__syncthreads();", name, value);
        rewrite_before(rewrite, node_statement(store), lines);
        rewrite_expression(rewrite, node_child(store, 1), name);
    }
}

void stage_propose(const RepairRequest *request, GPtrArray *candidates)
{
    order_propose(request, STRATEGY_STAGE,
                  "No statement here reads an element that a neighbour overwrites in the same "
                  "step, so there is nothing to stage.",
                  stage_stores, candidates);
}
