/* Keeps the times and the knowledge of order.h. */
#include "engine/sim/race/order.h"

#include "engine/sim/race/completions.h"

#define FOR_EACH_SCOPE(within, warp, widest)                                                       \
    for (Scope within = 0; (within) <= (widest);                                                   \
         (within) += block_is_clustered((warp)->block) ? 1 : 2)

/* What has been released at an address, to the device or to one block. */
typedef struct {
    const void *cell;
    uint32_t audience; /* the block's first thread, the cluster's + 1, or 0 */
    Clock *clock;
    bool is_heard;
} Release;

static void knowledge_learn(Knowledge *knowledge, const Knowledge *other)
{
    clock_learn(&knowledge->known, other->known);
    clock_learn(&knowledge->passed, other->passed);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        clock_learn(&knowledge->heard[scope], other->heard[scope]);
        clock_learn(&knowledge->released[scope], other->released[scope]);
    }
}

static void knowledge_clear(Knowledge *knowledge)
{
    clock_unref(knowledge->known);
    clock_unref(knowledge->passed);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        clock_unref(knowledge->heard[scope]);
        clock_unref(knowledge->released[scope]);
    }
    *knowledge = (Knowledge){0};
}

static Knowledge *knowledge_of(Warp *warp, unsigned lane)
{
    if (!warp->order.knowledge)
        warp->order.knowledge = g_new0(Knowledge, WARP_SIZE);
    return &warp->order.knowledge[lane];
}

static uint32_t warp_number(const Grid *grid, uint32_t thread)
{
    return (thread - grid->thread) / WARP_SIZE;
}

static void learn_times(Clock **clock, const Grid *grid, uint32_t thread, const Times *times)
{
    Clock *added =
        clock_new(warp_number(grid, thread), grid->block_count * grid->block_warps, times);
    clock_learn(clock, added);
    clock_unref(added);
}

/* Adds all that happens before the present of the lanes, whose warp has just ticked. */
static void learn_past(Clock **clock, const Warp *warp, Lanes lanes)
{
    const WarpOrder *order = &warp->order;
    const Block *block = warp->block;
    Times times = {0};
    for (unsigned other = 0; other < WARP_SIZE; other++)
        times.lanes[other] = has_lane(lanes, other) ? order->time : order->sync_time;
    clock_learn(clock, block->order.knowledge.known);
    FOR_EACH_LANE (lane, lanes) {
        for (unsigned other = 0; order->synced && other < WARP_SIZE; other++)
            times.lanes[other] = MAX(times.lanes[other], order->synced[lane][other]);
        if (order->knowledge)
            clock_learn(clock, order->knowledge[lane].known);
    }
    learn_times(clock, warp->grid, warp->thread, &times);
    const uint32_t leader = warp_number(warp->grid, block->thread);
    if (clock_times(*clock, leader)->block < block->order.sync_time)
        learn_times(clock, warp->grid, block->thread, &(Times){.block = block->order.sync_time});
}

static void release_past(Knowledge *knowledge, const Warp *warp, Lanes lanes)
{
    Clock *past = NULL;
    learn_past(&past, warp, lanes);
    FOR_EACH_SCOPE (within, warp, warp->order.unsettled_scope)
        clock_learn(&knowledge->released[within], past);
    clock_unref(past);
}

/* A fence takes a clock for each lane, but mostly a barrier follows and joins them, or nothing
 * does. So they are made only when the warp's time or knowledge is about to change otherwise. */
static void settle(Warp *warp)
{
    FOR_EACH_LANE (lane, warp->order.unsettled)
        release_past(knowledge_of(warp, lane), warp, only_lane(lane));
    warp->order.unsettled = 0;
}

static void tick(Warp *warp)
{
    settle(warp);
    warp->order.time = ++warp->block->order.time;
}

/* What the lanes knew goes to `heir`, unless that is NULL. */
static void start_epoch(Block *block, Knowledge *heir)
{
    block->order.sync_time = ++block->order.time;
    for (unsigned index = 0; index < block->grid->block_warps; index++) {
        WarpOrder *order = &block->warps[index].order;
        for (unsigned lane = 0; order->knowledge && lane < WARP_SIZE; lane++) {
            if (heir)
                knowledge_learn(heir, &order->knowledge[lane]);
            knowledge_clear(&order->knowledge[lane]);
        }
        g_clear_pointer(&order->knowledge, g_free);
        g_clear_pointer(&order->synced, g_free);
        order->time = order->sync_time = block->order.time;
        order->unsettled = 0;
        order->fenced = heir ? order->fenced : 0;
    }
}

void order_reset(Block *block)
{
    start_epoch(block, NULL);
    knowledge_clear(&block->order.knowledge);
}

void order_sync_block(Block *block)
{
    Warp *const end = block->warps + block->grid->block_warps;
    bool has_waited = false;
    for (const Warp *warp = block->warps; warp < end; warp++) {
        has_waited |= (warp->live & ~warp->order.early) != 0;
        if (warp->order.unsettled)
            release_past(&block->order.knowledge, warp, warp->order.unsettled);
    }
    for (Warp *warp = block->warps; has_waited && warp < end; warp++)
        warp->order.early = 0;
    start_epoch(block, &block->order.knowledge);
}

static void sync_some_lanes(WarpOrder *order, Lanes lanes)
{
    if (!order->synced)
        order->synced = g_malloc0_n(WARP_SIZE, sizeof *order->synced);
    uint32_t joined[WARP_SIZE] = {0};
    FOR_EACH_LANE (lane, lanes) {
        for (unsigned other = 0; other < WARP_SIZE; other++)
            joined[other] = MAX(joined[other], order->synced[lane][other]);
        joined[lane] = order->time;
    }
    FOR_EACH_LANE (lane, lanes)
        memcpy(order->synced[lane], joined, sizeof joined);
}

void order_sync_lanes(Warp *warp, Lanes lanes)
{
    WarpOrder *order = &warp->order;
    tick(warp);
    if (lanes & warp->live & ~order->early)
        order->early &= ~lanes;
    if (lanes == ALL_LANES)
        order->sync_time = order->time;
    else
        sync_some_lanes(order, lanes);
    if (!order->knowledge)
        return;
    Knowledge joined = {0};
    FOR_EACH_LANE (lane, lanes)
        knowledge_learn(&joined, &order->knowledge[lane]);
    FOR_EACH_LANE (lane, lanes)
        knowledge_learn(&order->knowledge[lane], &joined);
    knowledge_clear(&joined);
}

void order_arrive(Warp *warp, Lanes lanes, Clock **barrier)
{
    tick(warp);
    learn_past(barrier, warp, lanes);
}

void order_depart(Warp *warp, Lanes lanes, Clock *barrier)
{
    settle(warp);
    FOR_EACH_LANE (lane, lanes)
        clock_learn(&knowledge_of(warp, lane)->known, barrier);
}

void order_arrive_relaxed(Warp *warp, Lanes lanes, Clock **barrier, Scope scope)
{
    settle(warp);
    clock_learn(barrier, warp->block->order.knowledge.released[scope]);
    FOR_EACH_LANE (lane, warp->order.knowledge ? lanes : 0)
        clock_learn(barrier, warp->order.knowledge[lane].released[scope]);
}

void order_depart_relaxed(Warp *warp, Lanes lanes, Clock *barrier, Scope scope)
{
    FOR_EACH_LANE (lane, barrier ? lanes : 0)
        clock_learn(&knowledge_of(warp, lane)->heard[scope], barrier);
}

void order_pass(Warp *warp, Lanes lanes, Clock *past)
{
    FOR_EACH_LANE (lane, past ? lanes : 0)
        clock_learn(&knowledge_of(warp, lane)->passed, past);
}

void order_fence_barriers(Warp *warp, Lanes lanes)
{
    tick(warp);
    Times times = {0};
    FOR_EACH_LANE (lane, lanes)
        times.atomics[lane] = warp->order.time;
    Clock *clock = NULL;
    learn_times(&clock, warp->grid, warp->thread, &times);
    FOR_EACH_LANE (lane, lanes)
        FOR_EACH_SCOPE (within, warp, SCOPE_CLUSTER)
            clock_learn(&knowledge_of(warp, lane)->released[within], clock);
    clock_unref(clock);
}

void order_fence_acquire(Warp *warp, Lanes lanes, Scope scope)
{
    Clock *const *common = warp->block->order.knowledge.heard;
    if (!common[SCOPE_BLOCK] && !common[SCOPE_CLUSTER] && !common[SCOPE_DEVICE] &&
        !warp->order.knowledge)
        return;
    settle(warp);
    FOR_EACH_LANE (lane, lanes) {
        Knowledge *own = knowledge_of(warp, lane);
        FOR_EACH_SCOPE (within, warp, scope) {
            clock_learn(&own->known, common[within]);
            clock_learn(&own->known, own->heard[within]);
            g_clear_pointer(&own->heard[within], clock_unref);
        }
    }
}

void order_fence_release(Warp *warp, Lanes lanes, Scope scope)
{
    WarpOrder *order = &warp->order;
    tick(warp);
    order->fenced |= lanes;
    order->unsettled = lanes;
    order->unsettled_scope = scope;
}

static guint hash_release(const void *key)
{
    const Release *release = key;
    return g_direct_hash(release->cell) + release->audience * 31;
}

static gboolean same_release(const void *left, const void *right)
{
    const Release *a = left, *b = right;
    return a->cell == b->cell && a->audience == b->audience;
}

static void release_free(void *release)
{
    clock_unref(((Release *)release)->clock);
    g_free(release);
}

static Release release_key(const Warp *warp, const void *cell, Scope scope)
{
    const uint32_t audiences[] = {warp->block->thread, warp->block->cluster->thread + 1, 0};
    return (Release){cell, audiences[scope], .clock = NULL};
}

static Clock **released_at(const Warp *warp, const void *cell, Scope scope)
{
    Grid *grid = warp->grid;
    if (!grid->releases)
        grid->releases = g_hash_table_new_full(hash_release, same_release, release_free, NULL);
    const Release key = release_key(warp, cell, scope);
    Release *release = g_hash_table_lookup(grid->releases, &key);
    if (!release) {
        release = g_memdup2(&key, sizeof key);
        g_hash_table_add(grid->releases, release);
    }
    return &release->clock;
}

static Release *find_release(const Warp *warp, const void *cell, Scope scope)
{
    const Release key = release_key(warp, cell, scope);
    return warp->grid->releases ? g_hash_table_lookup(warp->grid->releases, &key) : NULL;
}

void order_overwrite(const Warp *warp, const void *cell)
{
    FOR_EACH_SCOPE (scope, warp, SCOPE_DEVICE) {
        Release *release = find_release(warp, cell, scope);
        if (release)
            g_clear_pointer(&release->clock, clock_unref);
    }
}

/* The write itself is published too: whoever has seen it may then reset the cell plainly. */
void order_publish(Warp *warp, unsigned lane, const void *cell, Scope scope)
{
    settle(warp);
    Clock *const *common = warp->block->order.knowledge.released;
    if (!common[SCOPE_BLOCK] &&
        !(warp->order.knowledge && warp->order.knowledge[lane].released[SCOPE_BLOCK]))
        return;
    Clock *const *own = knowledge_of(warp, lane)->released;
    tick(warp);
    Times times = {0};
    times.atomics[lane] = warp->order.time;
    FOR_EACH_SCOPE (within, warp, scope) {
        Clock **clock = released_at(warp, cell, within);
        clock_learn(clock, common[within]);
        clock_learn(clock, own[within]);
        learn_times(clock, warp->grid, warp->thread, &times);
    }
}

void order_release(Warp *warp, unsigned lane, const void *cell, Scope scope)
{
    tick(warp);
    Clock *past = NULL;
    learn_past(&past, warp, only_lane(lane));
    FOR_EACH_SCOPE (within, warp, scope)
        clock_learn(released_at(warp, cell, within), past);
    clock_unref(past);
}

void order_hear(Warp *warp, unsigned lane, const void *cell, Scope scope, bool acquires)
{
    FOR_EACH_SCOPE (within, warp, scope) {
        Release *release = find_release(warp, cell, within);
        if (!release)
            continue;
        release->is_heard = true;
        settle(warp);
        Knowledge *own = knowledge_of(warp, lane);
        clock_learn(acquires ? &own->known : &own->heard[within], release->clock);
    }
}

bool order_is_signal(const Warp *warp, const void *cell)
{
    FOR_EACH_SCOPE (scope, warp, SCOPE_DEVICE) {
        const Release *release = find_release(warp, cell, scope);
        if (release && release->is_heard)
            return true;
    }
    return false;
}

static Lanes unknown_in(const Clock *clock, const Grid *grid, Past past)
{
    if (!clock || !past.lanes)
        return past.lanes;
    const uint32_t number = warp_number(grid, past.thread);
    if (past.time < clock_times(clock, number - number % grid->block_warps)->block)
        return 0;
    const Times *times = clock_times(clock, number);
    Lanes unknown = past.lanes;
    FOR_EACH_LANE (lane, past.lanes)
        if (past.time < times->lanes[lane] || (past.are_atomic && past.time < times->atomics[lane]))
            unknown &= ~only_lane(lane);
    return unknown;
}

Lanes order_unknown(const Clock *clock, const Grid *grid, Past past)
{
    if (past.time < FIRST_COMPLETION)
        return unknown_in(clock, grid, past);
    for (const Waiters *waiters = completions_waiters(grid, past.time); waiters;
         waiters = completions_waiters(grid, waiters->next))
        for (const Past *wait = waiters->waits; wait < waiters->waits + waiters->count; wait++)
            if (unknown_in(clock, grid, *wait) != wait->lanes)
                return 0;
    return past.lanes;
}

static Lanes unknown_to(const Knowledge *knowledge, const Grid *grid, Past past)
{
    past.lanes = unknown_in(knowledge->known, grid, past);
    for (Scope scope = 0; past.hearing_suffices && scope < SCOPE_COUNT; scope++)
        past.lanes = unknown_in(knowledge->heard[scope], grid, past);
    return past.passing_suffices ? unknown_in(knowledge->passed, grid, past) : past.lanes;
}

static inline Lanes concurrent_lanes(const Warp *warp, unsigned lane, Past past)
{
    const WarpOrder *order = &warp->order;
    const Block *block = warp->block;
    if (past.thread - block->thread < grid_block_span(warp->grid) &&
        past.time < block->order.sync_time)
        return 0;
    if (past.thread - warp->thread < WARP_SIZE) {
        past.lanes &= past.time < order->sync_time ? 0 : ~only_lane(lane);
        FOR_EACH_LANE (other, order->synced ? past.lanes : 0)
            if (past.time < order->synced[lane][other])
                past.lanes &= ~only_lane(other);
    }
    if (order->knowledge)
        past.lanes = unknown_to(&order->knowledge[lane], warp->grid, past);
    return unknown_to(&block->order.knowledge, warp->grid, past);
}

/* Whether a wait for it happens before what the lane does now. */
static bool is_complete(const Warp *warp, unsigned lane, Past past)
{
    for (const Waiters *waiters = completions_waiters(warp->grid, past.time); waiters;
         waiters = completions_waiters(warp->grid, waiters->next)) {
        const Past *const end = waiters->waits + waiters->count;
        for (const Past *wait = waiters->waits; wait < end; wait++)
            if (wait->thread == warp->thread && has_lane(wait->lanes, lane))
                return true;
        for (const Past *wait = waiters->waits; wait < end; wait++)
            if (concurrent_lanes(warp, lane,
                                 (Past){wait->thread, wait->lanes, wait->time,
                                        .passing_suffices = past.passing_suffices}) != wait->lanes)
                return true;
    }
    return false;
}

Lanes order_concurrent(const Warp *warp, unsigned lane, Past past)
{
    if (G_LIKELY(past.time < FIRST_COMPLETION))
        return concurrent_lanes(warp, lane, past);
    return is_complete(warp, lane, past) ? 0 : past.lanes;
}
