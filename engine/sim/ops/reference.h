/* A reference to memory: the accesses of one instruction to one region, as its handler and its
 * listeners see them. */
#pragma once

#include "engine/sim/race/order.h"
#include "engine/sim/state.h"

typedef struct {
    Warp *warp;
    const Instruction *instruction;
    AccessKind kind;
    unsigned size; /* bytes for each lane */
    Lanes left;    /* in no batch so far */

    Lanes lanes;
    Region *region; /* NULL for local memory */
    /* Within the region or the lane's stack; for lanes that are left, the generic address. */
    uint64_t offsets[WARP_SIZE];

    Lanes strays; /* their access is bad, and is left out: what they read is unknown */
    Lanes doomed; /* likewise, after an assert that would have stopped them */
    Block *owner; /* of a region in shared memory */

    /* What batch_aim() leaves at zero: */
    Agent agent;
    Completion completion; /* of an agent's access */
    bool is_proxied;       /* a thread's stores reach it only through a proxy fence */
    bool is_on_barrier;    /* an operation on a barrier object */
} Batch;

static inline uint8_t *stack_byte(Row *rows, unsigned lane, uint64_t offset)
{
    return (uint8_t *)&rows[offset / sizeof(uint64_t)].lane[lane] + offset % sizeof(uint64_t);
}

/* `skipped` must not lead out of the access, nor into the middle of an element. */
static inline uint8_t *batch_data(const Batch *batch, unsigned lane, unsigned skipped)
{
    const uint64_t offset = batch->offsets[lane] + skipped;
    return batch->region ? batch->region->data + offset
                         : stack_byte(batch->warp->stack, lane, offset);
}

/* An element in local memory may lie across two rows. */
static inline uint64_t stack_load(Row *rows, unsigned lane, uint64_t offset, unsigned size)
{
    if (G_LIKELY((offset & (size - 1)) == 0))
        return load_bytes(stack_byte(rows, lane, offset), size);
    uint64_t value = 0;
    for (unsigned byte = 0; byte < size; byte++)
        value |= (uint64_t)*stack_byte(rows, lane, offset + byte) << 8 * byte;
    return value;
}

static inline void stack_store(Row *rows, unsigned lane, uint64_t offset, unsigned size,
                               uint64_t value)
{
    if (G_LIKELY((offset & (size - 1)) == 0))
        store_bytes(stack_byte(rows, lane, offset), size, value);
    else
        for (unsigned byte = 0; byte < size; byte++)
            *stack_byte(rows, lane, offset + byte) = value >> 8 * byte;
}

/* Whether other threads can write what the batch touches. */
static inline bool batch_is_public(const Batch *batch)
{
    return batch->region && batch->region->kind != REGION_CONSTANT;
}

static inline Scope batch_scope(const Batch *batch)
{
    const Scope named = order_scope(batch->warp, &batch->instruction->opcode);
    if (batch->region->kind != REGION_SHARED)
        return named;
    return block_is_clustered(batch->warp->block) ? MIN(named, SCOPE_CLUSTER) : SCOPE_BLOCK;
}

/* At the lane's atomic read, or its look at a flag. */
static inline void batch_hear(const Batch *batch, unsigned lane)
{
    order_hear(batch->warp, lane, batch_data(batch, lane, 0), batch_scope(batch),
               batch->instruction->opcode.modifiers & MODIFIER_ACQUIRE);
}

/* After the lane's atomic write, or its store of a flag. */
static inline void batch_publish(const Batch *batch, unsigned lane)
{
    const uint8_t *cell = batch_data(batch, lane, 0);
    const unsigned modifiers = batch->instruction->opcode.modifiers;
    /* atomicAdd_system() alone is how a kernel counts, not how it signals. */
    if (modifiers & MODIFIER_SYSTEM_SCOPE && modifiers & MODIFIER_RELAXED)
        batch->warp->grid->work->signals_host = true;
    if (modifiers & MODIFIER_RELEASE)
        order_release(batch->warp, lane, cell, batch_scope(batch));
    else
        order_publish(batch->warp, lane, cell, batch_scope(batch));
}

/* Takes out the lane that acts next, where it matters which does. */
static inline unsigned batch_take_lane(const Batch *batch, Lanes *lanes)
{
    const unsigned lane = batch->warp->grid->backwards ? last_lane(*lanes) : first_lane(*lanes);
    *lanes &= ~only_lane(lane);
    return lane;
}

/* What an atomic or volatile read of this batch saw, for warp_poll(). */
static inline uint64_t batch_digest(const Batch *batch, uint64_t digest, unsigned lane,
                                    uint64_t value)
{
    return digest * 1000003 + (batch->region->address + batch->offsets[lane]) * 8191 + value;
}

/* What a state space adds to an address to make it generic. */
static inline uint64_t window_of(StateSpace space)
{
    static const uint64_t windows[] = {
        [STATE_SHARED] = SHARED_WINDOW, [STATE_LOCAL] = LOCAL_WINDOW, [STATE_PARAM] = LOCAL_WINDOW};
    return windows[space];
}

/* The same place in the shared memory of the block of this rank, as the warp addresses it. */
static inline uint64_t address_in_rank(const Warp *warp, uint64_t address, uint32_t rank)
{
    const uint64_t field = rank == warp->block->rank ? 0 : MIN(rank, MAX_CLUSTER_SIZE) + 1;
    const uint64_t mask = block_is_clustered(warp->block) ? WINDOW_SIZE - (1 << RANK_SHIFT) : 0;
    return (address & ~mask) | field << RANK_SHIFT;
}

static inline unsigned rank_of_address(const Warp *warp, uint64_t address)
{
    const unsigned field = block_is_clustered(warp->block) ? (uint32_t)address >> RANK_SHIFT : 0;
    return field ? field - 1 : warp->block->rank;
}
