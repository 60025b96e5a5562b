/* Happens-before among the threads of a launch.
 *
 * Each block counts its synchronisations, and an access carries the count as its time. Barriers of
 * a whole block or warp, which is all that most kernels use, then take one number each. Only fences
 * and barriers for a part of the block bring in vector clocks.
 *
 * A fence makes the thread's past *released*: its later atomics and flag stores leave that at their
 * address, and whoever reads the address atomically has *heard* of it. That orders all but a plain
 * read of what another block wrote, which may find a stale copy in its cache. For that the reader
 * must *know* it, by a fence of its own or an acquiring read. */
#pragma once

#include "engine/sim/code.h"
#include "engine/sim/race/clock.h"

typedef enum {
    SCOPE_BLOCK,
    SCOPE_DEVICE,
    SCOPE_COUNT
} Scope;

typedef struct {
    Clock *known, *heard;
    Clock *released[SCOPE_COUNT];
} Knowledge;

typedef struct {
    uint32_t time;
    uint32_t sync_time;            /* of the latest barrier that all its lanes passed */
    uint32_t (*synced)[WARP_SIZE]; /* [lane][other]: likewise for those of some lanes; or NULL */
    Knowledge *knowledge;          /* by lane, since the latest block barrier; or NULL */
    Lanes unsettled;               /* their latest fence is not in `knowledge` yet */
    Scope unsettled_scope;
    Lanes fenced; /* they have made no ordinary access since a fence */
} WarpOrder;

typedef struct {
    uint32_t time, sync_time;
    Knowledge knowledge; /* that all its threads share */
} BlockOrder;

/* Forgets all knowledge, and makes every earlier time a past one. */
void order_reset(Block *block);

void order_sync_block(Block *block);
void order_sync_lanes(Warp *warp, Lanes lanes);
/* The two halves of a barrier for a part of the block. */
void order_arrive(Warp *warp, Lanes lanes, Clock **barrier);
void order_depart(Warp *warp, Lanes lanes, Clock *barrier);

void order_fence(Warp *warp, Lanes lanes, Scope scope);
/* After an atomic write to `cell`, which is seen within `scope`: it carries what fences released.
 */
void order_publish(Warp *warp, unsigned lane, const void *cell, Scope scope);
/* Likewise after one that releases by itself, and for that cell alone. */
void order_release(Warp *warp, unsigned lane, const void *cell, Scope scope);
/* What has been released to the block at one cell is now at the other too. */
void order_hand_on(const Warp *warp, const void *from, const void *to);
/* At an atomic read of a cell. */
void order_hear(Warp *warp, unsigned lane, const void *cell, bool acquires);

/* Accesses that lanes of one warp made at one time. */
typedef struct {
    uint32_t thread; /* the number of any thread of that warp */
    Lanes lanes;
    uint32_t time;
    bool are_atomic;
    bool may_be_stale; /* for the access at hand, so to have heard of them is not enough */
} Past;

/* Those of the lanes whose access does not happen before what `lane` of `warp` does now. */
Lanes order_concurrent(const Warp *warp, unsigned lane, Past past);
/* Likewise, for whoever knows only what the clock does of that grid. */
Lanes order_unknown(const Clock *clock, const Grid *grid, Past past);
