/* Every collision is put one question: does the code mean one access to come before the other? If
 * so the repair is order, and a cache or an atomic would only silence the race. If not, the two are
 * rivals: stores that compete, updates that commute, or threads that each want a space of their
 * own. When the code does not show that they are rivals, they need order. */
#include "engine/diagnose/classify.h"

#include "engine/diagnose/index.h"
#include "engine/model/each.h"
#include "engine/source/flow.h"
#include "engine/source/overlap.h"
#include "engine/source/update.h"

typedef struct {
    Race *race;
    GHashTable *rules; /* Access -> the Update that it is a part of, for the whole kernel */
} Context;

static const Update *rule_of(const Context *context, const Access *access)
{
    return g_hash_table_lookup(context->rules, access);
}

static bool is_overwrite(const Context *context, const Access *access)
{
    return access->kind == ACCESS_WRITE && !access->in_library && rule_of(context, access) == NULL;
}

/* The collision of a store with itself, which shows that several threads aim it at one element. */
static const Collision *self_collision(const Context *context, const Access *write)
{
    FOR_EACH_VALUE (const Collision, collision, context->race->collisions)
        if (collision->first == write && collision->second == write)
            return collision;
    return NULL;
}

static bool is_contested(const Context *context, const Access *write)
{
    if (self_collision(context, write) != NULL)
        return true;
    const Update *rule = rule_of(context, write);
    FOR_EACH_VALUE (const Collision, collision, context->race->collisions)
        if (rule != NULL && rule_of(context, collision->first) == rule &&
            rule_of(context, collision->second) == rule)
            return true;
    return false;
}

/* A contested overwrite whose threads have different things to say. */
static bool is_offer(const Context *context, const Access *write)
{
    const Collision *collision = self_collision(context, write);
    if (collision == NULL || !is_overwrite(context, write))
        return false;
    const Node *value = node_child(write->operation, 1);
    return !collision->hazard->same_value && !(value != NULL && value->is_constant);
}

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

/* Whether every path to the read, from the start or from a barrier, passes a contested overwrite of
 * what it reads: the thread then expects its own value there. */
static bool reads_own_store(const Context *context, const Access *read)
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

static const Node *enclosing_assert(const Node *node)
{
    while (node != NULL && node->kind != NODE_ASSERT)
        node = node->parent;
    return node;
}

static bool is_requirement(const Node *node, const void *variable)
{
    return node->kind == NODE_ASSERT && node_touches(node, variable);
}

static bool ends_region(const Node *node, const void *variable)
{
    return flow_is_block_barrier(node, NULL) || is_requirement(node, variable);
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

static bool is_scratch(const Context *context)
{
    const Race *race = context->race;
    bool is_read = false;
    FOR_EACH (const Access, access, race->variable->accesses) {
        bool is_exposed = g_ptr_array_find(race->accesses, access, NULL);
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
        if (enclosing_assert(access->node) != NULL || !reads_own_store(context, access))
            return false;
        is_read = true;
    }
    return is_read && !builds_one_total(context);
}

/* Whether the value read picks the element that some store goes to. */
static bool picks_a_slot(const Access *read)
{
    FOR_EACH (const Access, store, read->node->kernel->accesses)
        if (store->kind != ACCESS_READ && variable_is_memory(store->variable) &&
            address_depends_on(store->node, read))
            return true;
    return false;
}

/* `list[n] = x; n++`: a read that belongs to an update in a statement of its own. */
static bool takes_a_ticket(const Context *context, const Access *write, const Access *read)
{
    const Node *update = node_statement(write->operation), *use = node_statement(read->node);
    if (rule_of(context, write) == NULL || !is_contested(context, write) ||
        !update_same_element(write, read) || enclosing_assert(read->node) != NULL)
        return false;
    const bool is_beside = update == use || update->parent == use->parent;
    if (read->node->id > write->node->id)
        return is_beside && picks_a_slot(read) &&
               flow_reaches(update->kernel, write->operation, read->node, ends_region,
                            read->variable);
    return flow_reaches(update->kernel, read->node, write->operation, ends_region,
                        read->variable) &&
           (is_beside || (node_contains(update->parent, use) && picks_a_slot(read)));
}

/* Whether the write-back of a cache would order them: the read is a requirement or follows one, or
 * it takes the result of an earlier round of the offers. */
static bool follows_write_back(const Context *context, const Access *write, const Access *read)
{
    if (write->kind != ACCESS_WRITE || !is_contested(context, write))
        return false;
    const Kernel *kernel = context->race->kernel;
    return flow_reaches(kernel, write->operation, read->node, NULL, NULL) &&
           !flow_reaches(kernel, write->operation, read->node, ends_region, read->variable) &&
           (is_offer(context, write) ||
            flow_reaches(kernel, write->operation, read->node, flow_is_block_barrier, NULL));
}

/* `n++; mean += (x - mean) / n;`: the read is for a step that each thread takes in its turn. */
static bool feeds_serial_step(const Context *context, const Access *write, const Access *read)
{
    if (rule_of(context, write) == NULL || !is_contested(context, write))
        return false;
    FOR_EACH (const Access, store, context->race->kernel->accesses) {
        const Update *rule = store->kind == ACCESS_WRITE ? rule_of(context, store) : NULL;
        if (rule != NULL && rule->family == FAMILY_OTHER && rule->write == store &&
            store != write && store->operation->kind == NODE_ASSIGN &&
            !index_is_per_thread(store->node) && !is_for_one_thread(store->node, write->node) &&
            value_depends_on(node_child(store->operation, 1), read))
            return true;
    }
    return false;
}

static bool read_is_rival(const Context *context, const Access *write, const Access *read)
{
    if (takes_a_ticket(context, write, read) || feeds_serial_step(context, write, read) ||
        follows_write_back(context, write, read))
        return true;
    bool has_offer = false;
    FOR_EACH (const Access, access, context->race->accesses)
        has_offer |= is_offer(context, access);
    return has_offer && reads_own_store(context, read);
}

/* Whether its value is made from another element of the variable too. */
static bool combines_elements(const Update *update)
{
    const Node *value = node_child(update->write->operation, 1);
    FOR_EACH (const Access, read, update->write->variable->accesses)
        if (value != NULL && read->kind == ACCESS_READ && read->node->id < node_end_id(value) &&
            !g_ptr_array_find(update->reads, read, NULL) && value_depends_on(value, read))
            return true;
    return false;
}

/* Whether the order of the threads' updates shows neither in the result nor in any value used. */
static bool commutes(const Update *update)
{
    return update != NULL && update->family != FAMILY_OTHER && !update->value_used;
}

/* A butterfly: each turn of a loop deals the elements out to the threads anew, and builds on the
 * turn before. */
static bool is_dealt_out(const Update *update)
{
    const Access *write = update->write;
    if (!index_uses_thread(write->node) || index_uses_load(write->node) ||
        (update->family != FAMILY_OTHER && !combines_elements(update)))
        return false;
    for (const Node *loop = write->node; loop != NULL; loop = loop->parent)
        if (node_is_loop(loop) && overlap_moves(write, loop))
            return true;
    return false;
}

/* Whether the code gives each element's update to one thread. */
static bool has_one_owner(const Context *context, const Update *update, const Update *other)
{
    const Node *target = update->write->node;
    return !is_contested(context, update->write) &&
           (index_is_per_thread(target) || is_for_one_thread(target, other->write->node));
}

static bool updates_are_rivals(const Context *context, const Update *a, const Update *b)
{
    if (is_dealt_out(a) || is_dealt_out(b))
        return false;
    if (a == b || (a->family == b->family && a->family != FAMILY_OTHER))
        return true;
    if (flow_fork(a->write->node, b->write->node) != NULL)
        return true;
    return (is_contested(context, a->write) || is_contested(context, b->write)) &&
           !has_one_owner(context, a, b) && !has_one_owner(context, b, a);
}

/* Of two stores in different statements, the first may be setting the scene for the second. */
static bool stores_are_rivals(const Context *context, const Access *first, const Access *second)
{
    if (first == second || flow_fork(first->node, second->node) != NULL)
        return !is_for_one_thread(first->node, second->node) || first == second;
    if (!is_overwrite(context, first))
        return is_offer(context, second) && reads_own_store(context, first);
    if (is_offer(context, first))
        return true;
    const Node *around = node_statement(first->operation)->parent;
    return is_overwrite(context, second) && self_collision(context, first) != NULL &&
           self_collision(context, second) != NULL && !node_contains(around, second->node) &&
           !is_for_one_thread(first->node, second->node);
}

static bool are_rivals(const Context *context, const Collision *collision)
{
    const Access *first = collision->first, *second = collision->second;
    if (first->in_library || second->in_library || first->variable != second->variable)
        return false;
    if (first->kind == ACCESS_ATOMIC && second->kind == ACCESS_ATOMIC)
        return true;
    const Update *rules[] = {rule_of(context, first), rule_of(context, second)};
    if (!(commutes(rules[0]) && commutes(rules[1])) && is_taken_in_turns(first->node) &&
        is_taken_in_turns(second->node))
        return false;
    if (rules[0] != NULL && rules[1] != NULL)
        return updates_are_rivals(context, rules[0], rules[1]);
    if (first->kind == ACCESS_READ)
        return read_is_rival(context, second, first);
    if (second->kind == ACCESS_READ)
        return read_is_rival(context, first, second);
    return stores_are_rivals(context, first, second);
}

/* Whether the store's value is made from what the read got from a neighbour. */
static bool is_in_place(const Collision *collision)
{
    const bool reads_first = collision->first->kind == ACCESS_READ;
    const Access *read = reads_first ? collision->first : collision->second;
    const Access *write = reads_first ? collision->second : collision->first;
    return read->kind == ACCESS_READ && write->operation->kind == NODE_ASSIGN &&
           read->node->id < node_end_id(write->operation) &&
           value_depends_on(node_child(write->operation, 1), read) &&
           flow_reaches(read->node->kernel, read->node, write->operation, flow_is_block_barrier,
                        NULL);
}

/* Whether the earlier access in the text is a store, with no barrier on the way to the later. */
static bool is_handed_over(const Collision *collision)
{
    const Access *first = collision->first, *second = collision->second;
    if (first->in_library && second->in_library)
        return false;
    return flow_fork(first->node, second->node) != NULL ||
           (first->kind != ACCESS_READ && first->operation != second->operation &&
            flow_reaches(first->node->kernel, first->operation, second->operation,
                         flow_is_block_barrier, NULL));
}

static bool is_volatile(const Collision *collision)
{
    return collision->first->node->type->is_volatile || collision->second->node->type->is_volatile;
}

static RaceKind kind_of_order(const Collision *collision)
{
    if (collision->reach & REACH_GRID)
        return RACE_BETWEEN_BLOCKS;
    if (collision->reach == REACH_WARP && is_volatile(collision))
        return RACE_WARP_SYNCHRONOUS;
    if (is_in_place(collision))
        return RACE_NEIGHBOUR_UPDATE;
    return is_handed_over(collision) ? RACE_HAND_OVER : RACE_EARLY_REUSE;
}

static RaceKind kind_of_rivalry(const Context *context, const Collision *collision)
{
    const Access *first = collision->first, *second = collision->second;
    const Update *rules[] = {rule_of(context, first), rule_of(context, second)};
    if (rules[0] != NULL && rules[1] != NULL)
        return rules[0]->value_used || rules[1]->value_used ? RACE_COUNTER : RACE_LOST_UPDATE;
    if ((first->kind == ACCESS_READ && takes_a_ticket(context, second, first)) ||
        (second->kind == ACCESS_READ && takes_a_ticket(context, first, second)))
        return RACE_COUNTER;
    FOR_EACH (const Access, read, context->race->accesses)
        if (read->kind == ACCESS_READ && first == second && address_depends_on(first->node, read))
            return RACE_COUNTER;
    if (is_overwrite(context, first) || is_overwrite(context, second))
        return RACE_COMPETING_WRITES;
    return RACE_LOST_UPDATE;
}

/* Where a race's collisions disagree, the kind that comes first here names it. */
static unsigned precedence(RaceKind kind)
{
    static const RaceKind order[] = {
        RACE_BETWEEN_BLOCKS, RACE_WARP_SYNCHRONOUS, RACE_NEIGHBOUR_UPDATE, RACE_HAND_OVER,
        RACE_EARLY_REUSE,    RACE_COMPETING_WRITES, RACE_COUNTER,          RACE_LOST_UPDATE,
    };
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(order) && order[rank] != kind)
        rank++;
    return rank;
}

static void classify(const Context *context)
{
    Finding *finding = context->race->finding;
    if (is_scratch(context)) {
        finding->kind = RACE_PRIVATE_SCRATCH;
        return;
    }
    FOR_EACH_VALUE (Collision, collision, context->race->collisions) {
        collision->needs_order = !are_rivals(context, collision);
        const RaceKind kind =
            collision->needs_order ? kind_of_order(collision) : kind_of_rivalry(context, collision);
        if (precedence(kind) < precedence(finding->kind))
            finding->kind = kind;
    }
}

static void add_rule(GHashTable *rules, const Update *update)
{
    g_hash_table_insert(rules, (void *)update->write, (void *)update);
    FOR_EACH (Access, read, update->reads)
        g_hash_table_insert(rules, read, (void *)update);
}

/* A companion, and the test of it that breaks a tie, go by the rule of the variable they follow. */
static void add_companions(GHashTable *rules, const Update *update)
{
    FOR_EACH (Access, store, update->companions) {
        if (!g_hash_table_contains(rules, store) && !index_is_per_thread(store->node))
            g_hash_table_insert(rules, store, (void *)update);
        FOR_EACH (Access, read, store->variable->accesses)
            if (update->tie_break != NULL && node_contains(update->tie_break, read->node))
                g_hash_table_insert(rules, read, (void *)update);
    }
}

static bool follows_from(const Context *context, const Race *cause)
{
    FOR_EACH (const Access, access, context->race->accesses) {
        const Update *rule = rule_of(context, access);
        if (rule != NULL && rule->write != access && access->kind == ACCESS_WRITE &&
            g_ptr_array_find(cause->accesses, rule->write, NULL))
            return true;
        FOR_EACH (const Access, read, cause->accesses)
            if (read->kind == ACCESS_READ && access->kind != ACCESS_READ &&
                address_depends_on(access->node, read))
                return true;
    }
    return false;
}

static void find_cause(const Context *context, const GPtrArray *races)
{
    Finding *finding = context->race->finding;
    FOR_EACH (const Race, other, races) {
        const Finding *root = other->finding;
        while (root != finding && root->cause != NULL)
            root = root->cause;
        if (root != finding && finding_counts(other->finding) && follows_from(context, other)) {
            finding->cause = other->finding;
            return;
        }
    }
}

void classify_races(const GPtrArray *races)
{
    g_autoptr(GPtrArray) updates = g_ptr_array_new_with_free_func((GDestroyNotify)update_free);
    g_autoptr(GHashTable) rules = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Race, race, races)
        FOR_EACH (const Access, access, race->variable->accesses) {
            Update *update =
                access->kind != ACCESS_READ && !access->in_library ? update_of(access) : NULL;
            if (update != NULL) {
                g_ptr_array_add(updates, update);
                add_rule(rules, update);
            }
        }
    FOR_EACH (const Update, update, updates)
        add_companions(rules, update);
    FOR_EACH (Race, race, races) {
        const Context context = {race, rules};
        classify(&context);
        find_cause(&context, races);
    }
}
