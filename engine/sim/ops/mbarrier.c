/* The barrier objects of cuda::barrier. The operands are a result if there is one, the address, and
 * a count or a state.
 *
 * From the lowest bits up, an object holds the arrivals that are pending, the number expected in
 * each phase, the bytes that are awaited, and the phase. Arrivals release at its second byte, and
 * the end of a phase hands that on to the first, so that waiting for one phase orders nothing of
 * the next. */
#include "engine/sim/known.h"
#include "engine/sim/ops/copies.h"
#include "engine/sim/ops/lanes.h"
#include "engine/sim/race/shadow.h"
#include "engine/sim/trace.h"

enum {
    COUNT_BITS = 20,
    BYTES_SHIFT = 2 * COUNT_BITS,
    BYTES_BITS = COUNT_BITS + 1, /* they may come before they are expected */
    PHASE_SHIFT = BYTES_SHIFT + BYTES_BITS,
};

typedef enum {
    START,
    END,
    AWAIT_COPIES,
    ARRIVE_AFTER_COPIES,
    EXPECT_BYTES,
    DELIVER_BYTES,
    ARRIVE, /* from here on they have a result */
    ARRIVE_AND_DROP,
    ARRIVE_EXPECTING,
    TEST,
    TEST_PARITY,
} Action;

static uint64_t count_in(uint64_t bits)
{
    return bits & low_bits(COUNT_BITS);
}

static uint64_t after_arrivals(uint64_t state, uint64_t count, bool drops)
{
    state -= count | (drops ? count << COUNT_BITS : 0);
    if (count_in(state) > 0 || state >> BYTES_SHIFT & low_bits(BYTES_BITS))
        return state;
    return state + (1ULL << PHASE_SHIFT) + count_in(state >> COUNT_BITS);
}

static uint64_t state_after(Action action, uint64_t state, uint64_t count)
{
    if (action == START)
        return count << COUNT_BITS | count;
    if (action == END || action == AWAIT_COPIES)
        return state;
    if (action == EXPECT_BYTES || action == DELIVER_BYTES || action == ARRIVE_EXPECTING) {
        const uint64_t field = low_bits(BYTES_BITS) << BYTES_SHIFT;
        const uint64_t bytes = state + ((action == DELIVER_BYTES ? -count : count) << BYTES_SHIFT);
        return after_arrivals((state & ~field) | (bytes & field), action == ARRIVE_EXPECTING,
                              false);
    }
    return after_arrivals(state, count, action == ARRIVE_AND_DROP);
}

/* Returns the old state. */
static uint64_t change(const Batch *batch, unsigned lane, Action action, uint64_t count)
{
    Warp *warp = batch->warp;
    uint8_t *object = batch_data(batch, lane, 0);
    const uint64_t old = load_bytes(object, sizeof old), state = state_after(action, old, count);
    shadow_write(batch, action == START ? ROLE_WRITE : ROLE_ATOMIC_WRITE,
                 (Write){lane, state, .changes = state != old});
    store_bytes(object, sizeof state, state);
    known_fill(batch->region, batch->offsets[lane], sizeof state);
    warp->grid->idle_polls = 0;
    if (warp->grid->tracer)
        trace_access(batch, only_lane(lane), ACCESS_ATOMIC);
    if (action == START || action == END)
        return old;
    if (action == AWAIT_COPIES || action == ARRIVE_AFTER_COPIES || action == DELIVER_BYTES)
        copies_tie(warp, lane, object);
    order_release(warp, lane, object + 1, SCOPE_BLOCK);
    if (state >> PHASE_SHIFT != old >> PHASE_SHIFT) {
        copies_land_tied(warp->block, object);
        order_hand_on(warp, object + 1, object);
    }
    return old;
}

static void test(const Batch *batch, Action action, const uint64_t *tokens, uint64_t *results)
{
    uint64_t digest = 0;
    FOR_EACH_LANE (lane, batch->lanes) {
        const uint8_t *object = batch_data(batch, lane, 0);
        const uint64_t state = load_bytes(object, sizeof state), phase = state >> PHASE_SHIFT;
        results[lane] =
            action == TEST ? phase != tokens[lane] >> PHASE_SHIFT : (phase ^ tokens[lane]) & 1;
        if (results[lane])
            order_hear(batch->warp, lane, object, SCOPE_BLOCK, true);
        digest = batch_digest(batch, digest, lane, state);
    }
    warp_poll(batch->warp, digest);
}

static const Instruction *run_mbarrier(Warp *warp, const Instruction *instruction)
{
    const Action action = instruction->opcode.variant;
    const unsigned address = action >= ARRIVE;
    const uint64_t *arguments = operand(warp, instruction, address + 1);
    const bool has_count = instruction->operand_count > address + 1;
    uint64_t *results = row_of(warp, address ? instruction->operands[0] : (Operand){0});
    Batch batch;
    batch_start(&batch, warp, instruction, ACCESS_ATOMIC, address);
    while (batch_next(&batch)) {
        if (!batch.region || batch.region->kind != REGION_SHARED)
            return warp_refuse(warp, instruction, "a barrier object outside shared memory");
        if (action >= TEST)
            test(&batch, action, arguments, results);
        for (Lanes left = action >= TEST ? 0 : batch.lanes; left;) {
            const unsigned lane = batch_take_lane(&batch, &left);
            results[lane] = change(&batch, lane, action, has_count ? count_in(arguments[lane]) : 1);
        }
    }
    return batch_finish(&batch);
}

/* cuda::memcpy_async() needs no fence between the proxies, which is not modelled. */
static bool is_within_memcpy_async(const Warp *warp, const Instruction *instruction)
{
    for (const Stack *stack = calls_stack(warp->grid->device->calls, warp->context, instruction);
         stack; stack = stack->caller)
        for (const Location *at = stack->location; at; at = at->inlined_at)
            if (at->in_library && at->function && strstr(at->function, "memcpy_async"))
                return true;
    return false;
}

/* The operands are the target, the source, the size and the barrier object. */
static const Instruction *run_bulk_copy(Warp *warp, const Instruction *instruction)
{
    if (!is_within_memcpy_async(warp, instruction))
        return warp_refuse(warp, instruction, "the instruction cp.async.bulk");
    const Lanes doomed = copies_start_bulk(warp, instruction);
    Batch batch;
    batch_aim(
        &batch, warp, instruction, ACCESS_ATOMIC,
        (Aim){warp->active, operand(warp, instruction, 3), 0, STATE_SHARED, sizeof(uint64_t)});
    while (batch_next(&batch))
        FOR_EACH_LANE (lane, batch.lanes)
            change(&batch, lane, DELIVER_BYTES, count_in(operand(warp, instruction, 2)[lane]));
    batch.doomed |= doomed;
    return batch_finish(&batch);
}

#define MBARRIER(name, action)                                                                     \
    {                                                                                              \
        name, BITS(64), run_mbarrier, .variant = (action), FORM_SCALAR | FORM_SIGNALS              \
    }

const Form mbarrier_forms[] = {
    MBARRIER("mbarrier.init", START),
    MBARRIER("mbarrier.inval", END),
    MBARRIER("mbarrier.arrive", ARRIVE),
    MBARRIER("mbarrier.arrive.noComplete", ARRIVE),
    MBARRIER("mbarrier.arrive_drop", ARRIVE_AND_DROP),
    MBARRIER("mbarrier.arrive_drop.noComplete", ARRIVE_AND_DROP),
    MBARRIER("mbarrier.test_wait", TEST),
    MBARRIER("mbarrier.test_wait.parity", TEST_PARITY),
    MBARRIER("mbarrier.try_wait", TEST),
    MBARRIER("mbarrier.try_wait.parity", TEST_PARITY),
    MBARRIER("mbarrier.expect_tx", EXPECT_BYTES),
    MBARRIER("mbarrier.arrive.expect_tx", ARRIVE_EXPECTING),
    {"cp.async.bulk.mbarrier::complete_tx::bytes", ANY_TYPE, run_bulk_copy, .flags = FORM_SIGNALS},
    MBARRIER("cp.async.mbarrier.arrive", AWAIT_COPIES),
    MBARRIER("cp.async.mbarrier.arrive.noinc", ARRIVE_AFTER_COPIES),
    {0},
};
