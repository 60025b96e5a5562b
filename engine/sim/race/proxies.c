/* Each warp has a log of its fences for shared memory, and one for global memory. */
#include "engine/sim/race/proxies.h"

#include "engine/sim/race/order.h"

typedef struct {
    Past event;
    Clock *past; /* what happens before it, or before the warp's earlier ones */
} Fence;

static void *key_of(uint32_t first_lane, bool is_shared)
{
    return GUINT_TO_POINTER(first_lane + is_shared);
}

static void fence_clear(void *fence)
{
    clock_unref(((Fence *)fence)->past);
}

static void add_fence(Warp *warp, bool is_shared)
{
    Grid *grid = warp->grid;
    if (!grid->proxy_fences)
        grid->proxy_fences = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *log = g_hash_table_lookup(grid->proxy_fences, key_of(warp->thread, is_shared));
    Fence fence = {0};
    if (log) {
        clock_learn(&fence.past, g_array_index(log, Fence, log->len - 1).past);
    } else {
        log = g_array_new(FALSE, FALSE, sizeof(Fence));
        g_array_set_clear_func(log, fence_clear);
        g_hash_table_insert(grid->proxy_fences, key_of(warp->thread, is_shared), log);
    }
    order_arrive(warp, warp->active, &fence.past);
    fence.event = (Past){warp->thread, warp->active, .time = warp->order.time};
    g_array_append_val(log, fence);
}

void proxies_fence(Warp *warp, StateSpace space)
{
    if (space != STATE_GLOBAL)
        add_fence(warp, true);
    if (space != STATE_SHARED)
        add_fence(warp, false);
}

/* The lanes of the store that the fences of one warp leave unordered. */
static Lanes unfenced(const Warp *warp, unsigned lane, Past store, const void *key)
{
    const GArray *log = store.lanes ? g_hash_table_lookup(warp->grid->proxy_fences, key) : NULL;
    for (unsigned index = log ? log->len : 0; index-- > 0;) {
        const Fence *fence = &g_array_index(log, Fence, index);
        if (order_concurrent(warp, lane, fence->event) != fence->event.lanes)
            return order_unknown(fence->past, warp->grid, store);
    }
    return store.lanes;
}

bool proxies_are_bridged(const Warp *warp, unsigned lane, Past store, bool is_shared)
{
    const Grid *grid = warp->grid;
    if (!grid->proxy_fences)
        return false;
    const uint32_t span = grid_block_span(grid), writer = store.thread - store.thread % WARP_SIZE;
    const uint32_t block = writer - (writer - grid->thread) % span;
    store.lanes = unfenced(warp, lane, store, key_of(writer, is_shared));
    for (uint32_t step = 0; store.lanes && step < span; step += WARP_SIZE) {
        store.lanes = unfenced(warp, lane, store, key_of(warp->block->thread + step, is_shared));
        store.lanes = unfenced(warp, lane, store, key_of(block + step, is_shared));
    }
    return store.lanes == 0;
}

void proxies_forget(const Block *block)
{
    const Grid *grid = block->grid;
    for (unsigned index = 0; grid->proxy_fences && index < grid->block_warps; index++)
        g_hash_table_remove(grid->proxy_fences, key_of(block->warps[index].thread, true));
}
