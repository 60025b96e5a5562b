/* Happens-before among the threads of a launch.
 *
 * Each block counts its synchronisations, and an access carries the count as its time. Barriers of
 * a whole block or warp, which is all that most kernels use, then take one number each. Only fences
 * and barriers for a part of the block bring in vector clocks.
 *
 * A fence makes the thread's past *released*: its later atomics and flag stores leave that at their
 * address, and whoever reads the address atomically has *heard* of it. That orders only atomics,
 * and the uses of that address itself. For all else the reader must *know* it, by a fence of its
 * own or an acquiring read. The scopes of both fences must hold both threads.
 *
 * A relaxed barrier only shows that what came before it has *passed*. That keeps shared memory
 * alive, and lets a copy overwrite what has been read. */
#pragma once
#include "engine/sim/state.h"

/* Forgets all knowledge, and makes every earlier time a past one. */
void order_reset(Block *block);

void order_sync_block(Block *block);
void order_sync_lanes(Warp *warp, Lanes lanes);
/* The two halves of a barrier for a part of the block. */
void order_arrive(Warp *warp, Lanes lanes, Clock **barrier);
void order_depart(Warp *warp, Lanes lanes, Clock *barrier);

/* Likewise where they are relaxed: they carry what fences have released, and only hear of it. */
void order_arrive_relaxed(Warp *warp, Lanes lanes, Clock **barrier, Scope scope);
void order_depart_relaxed(Warp *warp, Lanes lanes, Clock *barrier, Scope scope);
/* The lanes learn that all this has passed. */
void order_pass(Warp *warp, Lanes lanes, Clock *past);
/* Releases to the cluster only that the lanes have initialised barrier objects. */
void order_fence_barriers(Warp *warp, Lanes lanes);

/* The two halves of a fence; most do both, in this order. */
void order_fence_acquire(Warp *warp, Lanes lanes, Scope scope);
void order_fence_release(Warp *warp, Lanes lanes, Scope scope);
/* Before a store, which unlike an atomic update hides what others have released at the cell. */
void order_overwrite(const Warp *warp, const void *cell);
/* After an atomic write to `cell`, which is seen within `scope`: it carries what fences released.
 */
void order_publish(Warp *warp, unsigned lane, const void *cell, Scope scope);
/* Likewise after one that releases by itself, and for that cell alone. */
void order_release(Warp *warp, unsigned lane, const void *cell, Scope scope);
/* At an atomic read of a cell, which sees what is released within `scope`. */
void order_hear(Warp *warp, unsigned lane, const void *cell, Scope scope, bool acquires);
/* Whether one thread has released something at the cell, and one has heard of it there. */
bool order_is_signal(const Warp *warp, const void *cell);

/* Those of the lanes whose access does not happen before what `lane` of `warp` does now. */
Lanes order_concurrent(const Warp *warp, unsigned lane, Past past);
/* Likewise, for whoever knows only what the clock does of that grid. */
Lanes order_unknown(const Clock *clock, const Grid *grid, Past past);

/* The scope that an instruction names; the device's if it names none. */
static inline Scope order_scope(const Warp *warp, const Opcode *opcode)
{
    if (opcode->modifiers & MODIFIER_CLUSTER_SCOPE && block_is_clustered(warp->block))
        return SCOPE_CLUSTER;
    return opcode->modifiers & (MODIFIER_BLOCK_SCOPE | MODIFIER_CLUSTER_SCOPE) ? SCOPE_BLOCK
                                                                               : SCOPE_DEVICE;
}
