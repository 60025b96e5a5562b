/* A block keeps the latest access of each of its guests, and at its exit some thread of it must
 * know that each has passed. */
#include "engine/sim/race/lifetimes.h"

#include "engine/sim/race/hazards.h"

typedef struct {
    unsigned site;
    Past past;
    const Region *region;
    uint64_t offset, value;
} Guest;

static Completion completion_of(const Guest *guest)
{
    return guest->past.time >= FIRST_COMPLETION ? guest->past.time : 0;
}

static guint hash_guest(const void *key)
{
    const Guest *guest = key;
    return guest->site * 8191 + guest->past.thread + completion_of(guest) * 31;
}

static gboolean same_guest(const void *left, const void *right)
{
    const Guest *a = left, *b = right;
    return a->site == b->site && a->past.thread == b->past.thread && a->region == b->region &&
           a->past.lanes == b->past.lanes && completion_of(a) == completion_of(b);
}

static void report(const Block *block, const Guest *guest, Lack lack)
{
    const Party visitor = {guest->site, guest->past.thread + first_lane(guest->past.lanes),
                           guest->value};
    hazards_add(block->grid, &(Collision){{visitor, {guest->site, block->thread, guest->value}},
                                          guest->region,
                                          guest->offset,
                                          .lack = lack});
}

/* Whatever tells anything of a block tells of the time before its first. */
static bool has_started(const Block *block, const Warp *warp, Lanes lanes)
{
    const Past start = {block->thread, only_lane(0), 0, .passing_suffices = true};
    FOR_EACH_LANE (lane, block == warp->block ? 0 : lanes)
        if (order_concurrent(warp, lane, start))
            return false;
    return true;
}

void lifetimes_visit(const Batch *batch, Lanes lanes, unsigned site, uint64_t value)
{
    Block *block = batch->owner;
    const Warp *warp = batch->warp;
    const Guest guest = {site,
                         {warp->thread, lanes,
                          batch->completion ? batch->completion : warp->order.time,
                          .passing_suffices = true},
                         batch->region,
                         batch->offsets[first_lane(lanes)],
                         value};
    if (block->live == 0) {
        report(block, &guest, LACK_EXIT_SYNC);
        return;
    }
    if (!block->guests)
        block->guests = g_hash_table_new_full(hash_guest, same_guest, g_free, NULL);
    Guest *known = g_hash_table_lookup(block->guests, &guest);
    if (known) {
        known->past.time = guest.past.time;
        return;
    }
    if (!has_started(block, warp, lanes))
        report(block, &guest, LACK_START_SYNC);
    g_hash_table_add(block->guests, g_memdup2(&guest, sizeof guest));
}

static bool has_left(const Block *block, Past past)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        for (unsigned index = 0; index < block->grid->block_warps; index++)
            if (!(past.lanes = order_concurrent(&block->warps[index], lane, past)))
                return true;
    return false;
}

void lifetimes_end(Block *block)
{
    g_autoptr(GHashTable) guests = g_steal_pointer(&block->guests);
    g_autoptr(GList) all = guests ? g_hash_table_get_keys(guests) : NULL;
    for (const GList *item = all; item; item = item->next)
        if (!has_left(block, ((const Guest *)item->data)->past))
            report(block, item->data, LACK_EXIT_SYNC);
}
