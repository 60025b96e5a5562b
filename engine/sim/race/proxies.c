/* Each warp has a log of each kind of its fences. */
#include "engine/sim/race/proxies.h"

#include "engine/sim/race/order.h"

typedef enum {
    FENCE_GLOBAL,
    FENCE_SHARED,
    FENCE_READS,
} FenceKind;

typedef struct {
    Past event;
    Clock *past;   /* what happens before it, or before the warp's earlier ones */
    Clock *passed; /* likewise, what has only passed */
} Fence;

static void *key_of(uint32_t first_lane, FenceKind kind)
{
    return GUINT_TO_POINTER(first_lane + kind);
}

static void fence_clear(void *fence)
{
    clock_unref(((Fence *)fence)->past);
    clock_unref(((Fence *)fence)->passed);
}

static void add_fence(Warp *warp, FenceKind kind)
{
    Grid *grid = warp->grid;
    if (!grid->needs.uses_proxy || !grid->shadow)
        return;
    if (!grid->proxy_fences)
        grid->proxy_fences = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *log = g_hash_table_lookup(grid->proxy_fences, key_of(warp->thread, kind));
    Fence fence = {0};
    if (log) {
        clock_learn(&fence.past, g_array_index(log, Fence, log->len - 1).past);
        clock_learn(&fence.passed, g_array_index(log, Fence, log->len - 1).passed);
    } else {
        log = g_array_new(FALSE, FALSE, sizeof(Fence));
        g_array_set_clear_func(log, fence_clear);
        g_hash_table_insert(grid->proxy_fences, key_of(warp->thread, kind), log);
    }
    order_arrive(warp, warp->active, &fence.past);
    clock_learn(&fence.passed, warp->block->order.knowledge.passed);
    FOR_EACH_LANE (lane, warp->order.knowledge ? warp->active : 0)
        clock_learn(&fence.passed, warp->order.knowledge[lane].passed);
    fence.event = (Past){warp->thread, warp->active, .time = warp->order.time};
    g_array_append_val(log, fence);
}

void proxies_fence(Warp *warp, StateSpace space)
{
    if (space != STATE_GLOBAL)
        add_fence(warp, FENCE_SHARED);
    if (space != STATE_SHARED)
        add_fence(warp, FENCE_GLOBAL);
}

void proxies_perform_reads(Warp *warp)
{
    add_fence(warp, FENCE_READS);
}

/* The lanes of the access that one log leaves unordered. */
static Lanes unfenced(const Warp *warp, unsigned lane, Past access, const void *key)
{
    const GArray *log = access.lanes ? g_hash_table_lookup(warp->grid->proxy_fences, key) : NULL;
    for (unsigned index = log ? log->len : 0; index-- > 0;) {
        const Fence *fence = &g_array_index(log, Fence, index);
        Past event = fence->event;
        event.passing_suffices = access.passing_suffices;
        if (order_concurrent(warp, lane, event) == event.lanes)
            continue;
        access.lanes = order_unknown(fence->past, warp->grid, access);
        return order_unknown(access.passing_suffices ? fence->passed : NULL, warp->grid, access);
    }
    return access.lanes;
}

bool proxies_are_bridged(const Warp *warp, unsigned lane, Past access, bool is_read, bool is_shared)
{
    const Grid *grid = warp->grid;
    const uint32_t span = grid_block_span(grid), maker = access.thread - access.thread % WARP_SIZE;
    const uint32_t block = maker - (maker - grid->thread) % span;
    /* It takes a fence or a barrier to order a read of global memory with another block. */
    if (is_read && !is_shared && block != warp->block->thread)
        return true;
    if (!grid->proxy_fences)
        return false;
    const FenceKind kind = is_shared ? FENCE_SHARED : FENCE_GLOBAL;
    access.passing_suffices = is_read;
    if (is_read)
        access.lanes = unfenced(warp, lane, access, key_of(maker, FENCE_READS));
    access.lanes = unfenced(warp, lane, access, key_of(maker, kind));
    for (uint32_t step = 0; access.lanes && step < span; step += WARP_SIZE) {
        access.lanes = unfenced(warp, lane, access, key_of(warp->block->thread + step, kind));
        access.lanes = unfenced(warp, lane, access, key_of(block + step, kind));
    }
    return access.lanes == 0;
}

void proxies_forget(const Block *block)
{
    const Grid *grid = block->grid;
    for (unsigned index = 0; grid->proxy_fences && index < grid->block_warps; index++)
        for (FenceKind kind = FENCE_SHARED; kind <= FENCE_READS; kind++)
            g_hash_table_remove(grid->proxy_fences, key_of(block->warps[index].thread, kind));
}
