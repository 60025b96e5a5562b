#include "engine/diagnose/scratch.h"

#include "engine/analysis/flow.h"
#include "engine/diagnose/index.h"
#include "engine/model/each.h"

static bool is_in(const Node *node, const void *covers)
{
    return g_ptr_array_find((GPtrArray *)covers, node, NULL);
}

/* The node by which a thread that stores with `write` has stored what `read` reads, or NULL. For an
 * array that is filled in one loop and read in another, it is the loop. */
static const Node *cover_of(const Access *write, const Access *read)
{
    if (update_same_element(write, read))
        return write->operation;
    if (index_apart(write->node, read->node) || index_uses_thread(write->node) ||
        index_uses_load(write->node) || index_uses_thread(read->node))
        return NULL;
    const Node *cover = write->operation;
    for (const Node *above = cover; !node_contains(above, read->node); above = above->parent)
        if (node_is_loop(above))
            cover = above;
    return cover;
}

static bool holds_read(const Node *node, const Access *read)
{
    return node == read->node ||
           (node->kind == NODE_NAME && node->variable->initialiser == read->node);
}

/* `owner = t; if (owner == t)` asks whose store stayed, which makes no sense of a private copy. */
static bool asks_who_won(const Context *context, const Access *write, const Access *read)
{
    FOR_EACH (const Access, other, context->race->accesses)
        if (other->kind != ACCESS_READ && other != write)
            return false;
    const Node *offer = node_child(write->operation, 1);
    FOR_EACH_NODE (test, node_frame(read->node))
        for (unsigned side = 0; side < 2; side++)
            if ((test->op == OP_EQUAL || test->op == OP_NOT_EQUAL) && offer != NULL &&
                holds_read(node_child(test, side), read) &&
                node_equivalent(node_child(test, !side), offer))
                return true;
    return false;
}

bool scratch_reads_own_store(const Context *context, const Access *read)
{
    const Kernel *kernel = context->race->kernel;
    g_autoptr(GPtrArray) covers = g_ptr_array_new();
    FOR_EACH (const Access, write, context->race->accesses) {
        const Node *cover = is_overwrite(context, write) && self_collision(context, write) != NULL
                                ? cover_of(write, read)
                                : NULL;
        if (cover != NULL && !is_for_one_thread(read->node, write->node) &&
            !asks_who_won(context, write, read))
            g_ptr_array_add(covers, (void *)cover);
    }
    if (covers->len == 0 || flow_reaches(kernel, NULL, read->node, is_in, covers))
        return false;
    FOR_EACH (const Node, node, kernel->nodes)
        if (flow_is_block_barrier(node, NULL) &&
            flow_reaches(kernel, node, read->node, is_in, covers))
            return false;
    return true;
}

/* Whether the loop gives each thread its share of some work: `for (i = threadIdx.x; ...)`. */
static bool shares_out_work(const Node *loop)
{
    return loop->init != NULL && value_uses_thread(loop->init);
}

/* Whether each thread stores what the read gets, as it is, to an element of its own. */
static bool is_kept_by_each(const Access *read)
{
    const Node *store = read->node->parent;
    return store->kind == NODE_ASSIGN && read->node == node_child(store, 1) &&
           index_is_per_thread(node_child(store, 0));
}

static bool resets_within(const Context *context, const Node *loop)
{
    FOR_EACH (const Access, access, context->race->accesses)
        if (is_overwrite(context, access) && node_contains(loop->body, access->node))
            return true;
    return false;
}

/* `sum = 0; sum += mine;` builds one total, though each thread reads what it has just stored. A
 * thread with a total of its own would go through a loop of its own, or keep its part. */
static bool builds_one_total(const Context *context)
{
    bool is_kept = false;
    unsigned steps = 0, shares = 0;
    FOR_EACH (const Access, access, context->race->accesses) {
        if (is_overwrite(context, access) && is_offer(context, access))
            return false;
        is_kept |= access->kind == ACCESS_READ && is_kept_by_each(access);
    }
    FOR_EACH (const Access, write, context->race->accesses) {
        const Update *rule = rule_of(context, write);
        if (rule == NULL || rule->write != write)
            continue;
        const Node *statement = node_statement(write->node);
        const bool counts_rounds =
            statement->step != NULL && node_contains(statement->step, write->node) &&
            statement->init != NULL && node_touches(statement->init, write->variable);
        if (rule->family == FAMILY_OTHER || rule->value_used || counts_rounds)
            return false;
        bool is_shared_out = false, repeats = false;
        for (const Node *loop = write->node; loop != NULL; loop = loop->parent)
            if (node_is_loop(loop) && !resets_within(context, loop)) {
                repeats = true;
                is_shared_out |= shares_out_work(loop);
            }
        if (repeats && (!is_shared_out || is_kept))
            return false;
        *(repeats ? &shares : &steps) += 1;
    }
    return shares > 0 || steps == 1;
}

bool scratch_explains(const Context *context)
{
    const Race *race = context->race;
    bool is_read = false;
    FOR_EACH (const Access, access, race->variable->accesses) {
        bool is_exposed = race_involves(race, access);
        if (access->in_library || access->kind == ACCESS_ATOMIC) {
            if (is_exposed)
                return false;
            continue;
        }
        FOR_EACH (const Access, write, race->accesses)
            is_exposed = is_exposed ||
                         (access->kind == ACCESS_READ && write->kind == ACCESS_WRITE &&
                          !index_apart(write->node, access->node) &&
                          flow_reaches(race->kernel, write->operation, access->node, NULL, NULL));
        if (access->kind != ACCESS_READ || !is_exposed)
            continue;
        if (node_assertion(access->node) != NULL || !scratch_reads_own_store(context, access))
            return false;
        is_read = true;
    }
    return is_read && !builds_one_total(context);
}
