/* The strands of a warp, and the choice among them. */
#include "engine/sim/warp.h"

#include "engine/report/sentences/simulator.h"
#include "engine/sim/report.h"

static void reserve_rows(Warp *warp, unsigned rows)
{
    Row *stack = g_aligned_alloc0(rows, sizeof(Row), 64);
    if (warp->stack)
        memcpy(stack, warp->stack, warp->stack_rows * sizeof(Row));
    g_aligned_free(warp->stack);
    warp->stack = stack;
    warp->stack_rows = rows;
}

void warp_enter(Warp *warp, const Context *context)
{
    const unsigned rows = context->base + context->function->rows;
    if (rows > warp->stack_rows)
        reserve_rows(warp, rows + context->base / 2);
    warp->context = context;
    warp->banks[BANK_FRAME] = warp->stack + context->base;
    warp->banks[BANK_CONSTANT] = context->function->constants;
}

void warp_init(Warp *warp, Block *block, unsigned index)
{
    *warp = (Warp){.grid = block->grid, .block = block, .index = index};
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        const Index3 thread = index3_at(block->grid->job->block_size, index * WARP_SIZE + lane);
        warp->thread_indexes[0][lane] = thread.x;
        warp->thread_indexes[1][lane] = thread.y;
        warp->thread_indexes[2][lane] = thread.z;
    }
}

void warp_start(Warp *warp, Lanes lanes)
{
    const Grid *grid = warp->grid;
    warp_enter(warp, grid->root);
    for (unsigned row = 0; row < grid->job->parameter_rows; row++)
        row_fill(&warp->stack[row], grid->job->parameters[row]);
    g_clear_pointer(&warp->taint, g_aligned_free);
    warp->supervisor = NULL;
    warp->strays = 0;
    warp->live = lanes;
    warp->order.early = grid->job->starts_early ? lanes : 0;
    warp->ready = warp->deferred = warp->favourite = warp->cluster_arrivals = 0;
    warp->strand_count = 0;
    warp_park(warp, lanes, grid->root->function->code, STRAND_READY, 0);
}

void warp_clear(Warp *warp)
{
    g_aligned_free(warp->stack);
    g_aligned_free(warp->taint);
}

static void add_strand(Warp *warp, Strand added)
{
    if (added.state == STRAND_READY)
        warp->ready |= added.lanes;
    FOR_EACH_STRAND (strand, warp)
        if (strand->at == added.at && strand->context == added.context &&
            strand->state == added.state && strand->key == added.key) {
            strand->lanes |= added.lanes;
            return;
        }
    warp->strands[warp->strand_count++] = added;
}

static Strand take_strand(Warp *warp, Strand *strand)
{
    const Strand taken = *strand;
    *strand = warp->strands[--warp->strand_count];
    return taken;
}

void warp_park(Warp *warp, Lanes lanes, const Instruction *at, StrandState state, uint32_t key)
{
    if (lanes)
        add_strand(warp, (Strand){lanes, state, key, at, warp->context});
}

void warp_wake(Warp *warp, Lanes lanes)
{
    for (unsigned index = warp->strand_count; index-- > 0;)
        if (warp->strands[index].state != STRAND_READY && warp->strands[index].lanes & lanes) {
            const Strand woken = take_strand(warp, &warp->strands[index]);
            add_strand(warp, (Strand){woken.lanes, STRAND_READY, 0, woken.at + 1, woken.context});
        }
    warp->favourite &= ~lanes;
    warp->deferred &= ~lanes;
}

bool warp_gather(Warp *warp, const Instruction *instruction)
{
    if (warp->active == warp->live)
        return true;
    warp_park(warp, warp->active, instruction, STRAND_AT_ALIGNED, 0);
    FOR_EACH_STRAND (strand, warp)
        if (strand->lanes == warp->live) {
            strand->state = STRAND_READY;
            warp->ready = warp->live;
            warp->favourite = warp->deferred = 0;
        }
    return false;
}

const Instruction *warp_end_lanes(Warp *warp, Lanes lanes, const Instruction *next)
{
    warp_park(warp, warp->active & ~lanes, next, STRAND_READY, 0);
    warp->live &= ~lanes;
    warp->block->live -= count_lanes(lanes);
    warp->grid->idle_polls = 0;
    return NULL;
}

VECTORISED static void enable(Warp *warp, Lanes lanes)
{
    warp->active = lanes;
    FOR_ALL_LANES (lane)
        warp->enabled.lane[lane] = -((uint64_t)lanes >> lane & 1);
}

void warp_narrow(Warp *warp, Lanes lanes, const Instruction *at)
{
    warp_park(warp, warp->active & ~lanes, at, STRAND_READY, 0);
    enable(warp, lanes);
}

const Instruction *warp_refuse(Warp *warp, const Instruction *instruction, const char *what)
{
    report_fault(warp, instruction, first_lane(warp->active), FAULT_UNSUPPORTED,
                 SAY_SIM_UNSUPPORTED, what);
    grid_fail(warp->grid, ENDING_GAVE_UP);
    warp->fuel = 0;
    return NULL;
}

static uint64_t digest_state(const Warp *warp)
{
    uint64_t digest = warp->active;
    for (unsigned row = 0; row < warp->stack_rows; row++)
        FOR_EACH_LANE (lane, warp->live)
            digest = digest * 1000003 + warp->stack[row].lane[lane];
    return digest;
}

/* A loop that counts, or works between its polls, never comes back to a state, and may yet end. */
static void look_for_progress(Warp *warp)
{
    Polls *polls = &warp->polls;
    if (warp->grid->idle_polls <= SUSPICIOUS_POLLS) {
        polls->count = 0;
        polls->is_stuck = false;
    } else if (polls->count == 0) {
        polls->count++;
        polls->state = digest_state(warp);
    } else if (!polls->is_stuck) {
        polls->is_stuck = digest_state(warp) == polls->state;
        if (++polls->count > LONGEST_SPIN)
            warp->grid->idle_polls = 0;
    }
}

void warp_poll(Warp *warp, uint64_t digest)
{
    uint64_t *digests = warp->polls.digests;
    for (size_t index = 0; index < G_N_ELEMENTS(warp->polls.digests); index++)
        if (digests[index] == digest) {
            warp->deferred |= warp->active;
            warp->fuel = 0;
            warp->grid->idle_polls++;
            look_for_progress(warp);
            return;
        }
    memmove(digests + 1, digests, sizeof warp->polls.digests - sizeof digest);
    digests[0] = digest;
}

static bool goes_before(const Warp *warp, const Strand *a, const Strand *b)
{
    if (!b || (a->lanes | b->lanes) & warp->favourite)
        return !b || a->lanes & warp->favourite;
    return context_precedes(a->context, a->at, b->context, b->at);
}

const Instruction *warp_activate(Warp *warp)
{
    if ((warp->ready & ~warp->deferred) == 0)
        warp->deferred = 0;
    Strand *first = NULL, *second = NULL;
    FOR_EACH_STRAND (strand, warp) {
        if (strand->state != STRAND_READY || (strand->lanes & ~warp->deferred) == 0)
            continue;
        if (goes_before(warp, strand, first)) {
            second = first;
            first = strand;
        } else if (goes_before(warp, strand, second)) {
            second = strand;
        }
    }
    g_assert(first);
    warp->meeting = second ? second->at : NULL;
    const Strand chosen = take_strand(warp, first);
    warp->ready &= ~chosen.lanes;
    if (warp->active != chosen.lanes)
        enable(warp, chosen.lanes);
    warp_enter(warp, chosen.context);
    return chosen.at;
}
