/* Gives the resident warps their turns.
 *
 * Blocks always become resident in ascending order, as on a GPU, since library code waits for
 * blocks before it. The schedule decides among those that are resident. Turns are at first as short
 * as one access, so that a small program interleaves finely, and grow, so that a large one is fast.
 * When all warps wait for memory to change, another block is let in. */
#include "engine/sim/scheduler.h"
#include "engine/model/each.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/block.h"
#include "engine/sim/interpreter.h"
#include "engine/sim/ops/async/copies.h"
#include "engine/sim/ops/async/queues.h"
#include "engine/sim/race/lifetimes.h"
#include "engine/sim/race/proxies.h"
#include "engine/sim/race/shadow.h"
#include "engine/sim/report.h"
#include "engine/sim/state.h"
#include "engine/sim/warp.h"

enum {
    RESIDENT_THREADS = 4096,
    RESIDENT_BLOCKS = 16,
    MAX_RESIDENT_THREADS = 1 << 17,
    TURNS_PER_GROWTH = 1024,
    LONGEST_TURN = 255,
    WHOLE_TURN = 1 << 16, /* ends only a spin on plain loads */
    WORKING_TURN = 64,    /* one that is so long and never polls in vain is no spin */
    POLLS_BEFORE_ADMITTING = 256,
    TURNS_PER_PROGRESS = 1024,
    TURNS_PER_SWEEP = 1 << 16, /* ends only a spin on plain loads around a barrier */
};

typedef struct {
    Grid *grid;
    GPtrArray *blocks; /* Block, in order of admission */
    uint64_t admitted, total, turns;
    unsigned cursor; /* where the search for a warp starts, among all resident ones */
    unsigned sweep;  /* turns for which even a strict schedule moves on */
} Scheduler;

static unsigned resident_warps(const Scheduler *scheduler)
{
    return scheduler->blocks->len * scheduler->grid->block_warps;
}

static void admit(Scheduler *scheduler, Cluster *cluster)
{
    const GArray *chosen = scheduler->grid->job->blocks;
    cluster_start(cluster, chosen ? g_array_index(chosen, uint64_t, scheduler->admitted)
                                  : scheduler->admitted);
    scheduler->admitted += cluster->size;
    for (unsigned rank = 0; rank < cluster->size; rank++)
        g_ptr_array_add(scheduler->blocks, cluster->blocks[rank]);
}

/* A block that has exited keeps its place until its whole cluster has. */
static void retire(Scheduler *scheduler, Block *block)
{
    Cluster *cluster = block->cluster;
    lifetimes_end(block);
    for (unsigned index = 0; index < scheduler->grid->block_warps; index++) {
        copies_finish(&block->warps[index]);
        queues_clear(&block->warps[index]);
    }
    if (--cluster->live > 0)
        return;
    for (unsigned rank = 0; rank < cluster->size; rank++) {
        g_ptr_array_remove(scheduler->blocks, cluster->blocks[rank]);
        proxies_forget(cluster->blocks[rank]);
    }
    shadow_tidy(scheduler->grid, scheduler->blocks);
    if (scheduler->admitted < scheduler->total)
        admit(scheduler, cluster);
    else
        cluster_free(cluster);
}

/* The first warp from the cursor on that can run, and the cursor moves past it; or NULL. */
static Warp *next_warp(Scheduler *scheduler)
{
    const Grid *grid = scheduler->grid;
    const unsigned count = resident_warps(scheduler);
    const bool descends = grid->device->schedule == SCHEDULE_HIGHEST_FIRST;
    if (grid->device->schedule == SCHEDULE_RANDOM)
        scheduler->cursor = g_rand_int_range(grid->device->random, 0, (int)count);
    for (unsigned tried = 0; tried < count; tried++) {
        const unsigned step = scheduler->cursor < count ? scheduler->cursor : 0;
        const unsigned position = descends ? count - 1 - step : step;
        const Block *block = scheduler->blocks->pdata[position / grid->block_warps];
        Warp *warp = &block->warps[position % grid->block_warps];
        scheduler->cursor = step + 1;
        if (warp->ready)
            return warp;
    }
    return NULL;
}

static void take_turn(Scheduler *scheduler, Warp *warp)
{
    Grid *grid = scheduler->grid;
    const Schedule schedule = grid->device->schedule;
    const bool is_strict = schedule == SCHEDULE_LOWEST_FIRST || schedule == SCHEDULE_HIGHEST_FIRST;
    int fuel = (int)MIN(1 + scheduler->turns / TURNS_PER_GROWTH, LONGEST_TURN);
    scheduler->turns++;
    grid->backwards = schedule == SCHEDULE_HIGHEST_FIRST;
    if (schedule == SCHEDULE_RANDOM) {
        fuel = g_rand_int_range(grid->device->random, 1, fuel + 4);
        grid->backwards = g_rand_boolean(grid->device->random);
    }
    const uint64_t polls = grid->idle_polls;
    warp->fuel = fuel = is_strict ? WHOLE_TURN : fuel;
    warp_run(warp);
    if (fuel >= WORKING_TURN && warp->fuel <= 0 && grid->idle_polls == polls)
        grid->idle_polls = 0;
    /* The warps that share a barrier with one that waits must not keep the turn among them. */
    if (grid->idle_polls > polls || scheduler->turns % TURNS_PER_SWEEP == 0)
        scheduler->sweep = resident_warps(scheduler);
    else if (scheduler->sweep > 0)
        scheduler->sweep--;
    else if (is_strict && warp->fuel > 0)
        scheduler->cursor = 0;
}

/* Blames a strand that spins, else one that waits for its warp, else one at a barrier. */
static void report_deadlock(const Scheduler *scheduler)
{
    static const char *const causes[] = {
        [STRAND_READY] = SAY_SIM_STUCK_SPINNING,
        [STRAND_AT_BARRIER] = SAY_SIM_STUCK_AT_BARRIER,
        [STRAND_AT_COLLECTIVE] = SAY_SIM_STUCK_AT_COLLECTIVE,
        [STRAND_AT_ALIGNED] = SAY_SIM_STUCK_AT_MATRIX,
        [STRAND_AT_CLUSTER] = SAY_SIM_STUCK_AT_CLUSTER,
    };
    static const int ranks[] = {[STRAND_READY] = 2,
                                [STRAND_AT_COLLECTIVE] = 1,
                                [STRAND_AT_ALIGNED] = 1,
                                [STRAND_AT_CLUSTER] = 0};
    Warp *owner = NULL;
    const Strand *blamed = NULL;
    FOR_EACH (const Block, block, scheduler->blocks)
        for (Warp *warp = block->warps; warp < block->warps + block->grid->block_warps; warp++)
            FOR_EACH_STRAND (strand, warp)
                if (!blamed || ranks[strand->state] > ranks[blamed->state]) {
                    blamed = strand;
                    owner = warp;
                }
    g_assert(blamed);
    warp_enter(owner, blamed->context);
    if (blamed->state == STRAND_READY && scheduler->grid->polls_host)
        report_fault(owner, blamed->at, first_lane(blamed->lanes), FAULT_UNSUPPORTED,
                     SAY_SIM_WAITS_FOR_HOST);
    else
        report_fault(owner, blamed->at, first_lane(blamed->lanes), FAULT_DEADLOCK, "deadlock: %s",
                     causes[blamed->state]);
    grid_fail(scheduler->grid, ENDING_GAVE_UP);
}

static void relieve_stall(Scheduler *scheduler)
{
    Grid *grid = scheduler->grid;
    const unsigned warps = resident_warps(scheduler);
    if (scheduler->admitted < scheduler->total && warps * WARP_SIZE < MAX_RESIDENT_THREADS &&
        grid->idle_polls > POLLS_BEFORE_ADMITTING + 8ULL * warps) {
        grid->idle_polls = 0;
        admit(scheduler, cluster_new(grid));
    } else if (grid->idle_polls > SUSPICIOUS_POLLS + 4ULL * LONGEST_SPIN * warps) {
        report_deadlock(scheduler);
    }
}

void scheduler_run(Grid *grid)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    const GArray *chosen = grid->job->blocks;
    Scheduler scheduler = {grid, blocks, .total = chosen ? chosen->len : grid->block_count};
    uint64_t resident = MIN(RESIDENT_THREADS / grid_block_span(grid), RESIDENT_BLOCKS);
    if (grid->job->is_cooperative || scheduler.total < resident)
        resident = scheduler.total;
    while (scheduler.admitted < resident)
        admit(&scheduler, cluster_new(grid));
    while (blocks->len > 0 && grid->ending != ENDING_GAVE_UP) {
        Warp *warp = next_warp(&scheduler);
        if (!warp) {
            report_deadlock(&scheduler);
            break;
        }
        take_turn(&scheduler, warp);
        if (warp->block->live == 0)
            retire(&scheduler, warp->block);
        if (grid->idle_polls > 0)
            relieve_stall(&scheduler);
        if (scheduler.turns % TURNS_PER_PROGRESS == 0)
            report_progress(grid, scheduler.admitted - blocks->len);
    }
    for (unsigned index = 0; index < blocks->len; index += index3_volume(grid->job->cluster_size))
        cluster_free(((Block *)blocks->pdata[index])->cluster);
}
