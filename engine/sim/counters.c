/* The counts are a GPU's, where the simulator can tell them. */
#include "engine/sim/counters.h"

enum {
    BANKS = 32,
    BANK_WIDTH = 4,
    WRITE_EFFORT = 3, /* of a lane; a read takes 1 */
};

static bool pairs_agree(const Batch *batch, unsigned distance)
{
    FOR_EACH_LANE (lane, batch->lanes)
        if (has_lane(batch->lanes, lane ^ distance) &&
            batch->offsets[lane] != batch->offsets[lane ^ distance])
            return false;
    return true;
}

/* The extra passes that lanes need because they want different words of one bank. Wide accesses are
 * served half a warp or a quarter at a time; twice as many lanes if they read in pairs. */
static unsigned count_bank_conflicts(const Batch *batch)
{
    unsigned group = WARP_SIZE / MAX(batch->size / BANK_WIDTH, 1);
    if (group < WARP_SIZE && batch->kind == ACCESS_READ &&
        (pairs_agree(batch, 1) || pairs_agree(batch, 2)))
        group *= 2;
    unsigned conflicts = 0;
    for (unsigned first = 0; first < WARP_SIZE; first += group) {
        Lanes users[BANKS] = {0};
        unsigned passes = 1;
        FOR_EACH_LANE (lane, batch->lanes & low_bits(group) << first) {
            const uint64_t word = batch->offsets[lane] / BANK_WIDTH;
            bool is_new = true;
            FOR_EACH_LANE (other, users[word % BANKS])
                is_new &= batch->offsets[other] / BANK_WIDTH != word;
            users[word % BANKS] |= (Lanes)is_new << lane;
            passes = MAX(passes, count_lanes(users[word % BANKS]));
        }
        conflicts += passes - 1;
    }
    return conflicts;
}

static void note_use(const Batch *batch)
{
    const Grid *grid = batch->warp->grid;
    Region *region = batch->region;
    const unsigned now = grid->number + 1;
    if (region->read_in != now && region->written_in != now)
        g_array_append_val(grid->touched, region->address);
    if (batch->kind != ACCESS_WRITE)
        region->read_in = now;
    if (batch->kind == ACCESS_READ)
        return;
    region->version++;
    region->written_in = now;
    region->used = batch->warp->block->has_stored = true;
}

void counters_request(const Batch *batch)
{
    static const size_t requests[][3] = {
        {offsetof(Counts, global_loads), offsetof(Counts, global_stores),
         offsetof(Counts, global_atomics)},
        {offsetof(Counts, shared_loads), offsetof(Counts, shared_stores),
         offsetof(Counts, shared_atomics)},
    };
    Grid *grid = batch->warp->grid;
    const bool is_shared = batch->region->kind == REGION_SHARED;
    if (!is_shared)
        note_use(batch);
    if (!batch_is_public(batch))
        return;
    G_STRUCT_MEMBER(guint64, &grid->counts, requests[is_shared][batch->kind])++;
    if (is_shared && grid->device->records_buffers && !grid->device->ledger)
        grid->counts.bank_conflicts += count_bank_conflicts(batch);
    grid->effort += count_lanes(batch->lanes) * (batch->kind == ACCESS_READ ? 1ULL : WRITE_EFFORT);
}
