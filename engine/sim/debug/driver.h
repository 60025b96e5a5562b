/* Runs a launch a tick at a time, in the order that Move describes.
 *
 * A tick either chooses a *round*, which is the threads of one block that stand at one instruction,
 * or gives one warp of the round its turn. A turn ends before a site, and after an access to shared
 * or global memory. */
#pragma once

#include "engine/sim/debug/frames.h"

/* A block that has started, and has not ended. Its sets of lanes are by warp. */
typedef struct {
    Block *block;
    Lanes deferred[MAX_BLOCK_WARPS]; /* they spin, so any others go first */
    Lanes shown[MAX_BLOCK_WARPS];    /* a move has stopped for them where they are */
} Resident;

typedef struct {
    Resident *resident;
    Position position;
    Lanes lanes[MAX_BLOCK_WARPS]; /* those that have yet to move */
    unsigned warp;                /* the first with any; past the last once the round is over */
} Round;

typedef struct {
    Warp *warp; /* NULL if the latest tick was no turn */
    Lanes lanes;
    Position start, end; /* its first instruction and its last */
    bool has_faulted;

    /* Its access, if it made one, by lane: */
    Lanes accessors;
    AccessKind access;
    unsigned size;
    const Region *regions[WARP_SIZE];
    uint64_t offsets[WARP_SIZE];
} Turn;

typedef struct {
    Grid *grid;
    uint64_t time;
    GPtrArray *residents; /* Resident; the first has the turn */
    Round round;
    Turn turn;

    uint64_t next_block;    /* all before this position have started */
    GHashTable *started;    /* and those at these positions */
    Cluster *spare;         /* or NULL */
    uint64_t rounds;        /* of the move */
    bool waits, was_helped; /* a thread that moves alone */
} Driver;

typedef enum {
    TICK_ROUND,
    TICK_TURN,
    TICK_DEADLOCK,
    TICK_END,
} Tick;

Driver *driver_new(Device *device, const Job *job);
/* Before a move's first tick. False if it asks to start a block that has ended. */
bool driver_begin(Driver *driver, const Move *move);
Tick driver_tick(Driver *driver, const Move *move);
/* After its last. */
void driver_end(Driver *driver);

/* NULL unless the block runs. */
Resident *driver_resident(const Driver *driver, Index3 block);
/* The thread's warp and lane; NULL unless its block runs. */
Warp *driver_warp(const Driver *driver, ThreadId thread, unsigned *lane);
ThreadId driver_thread(const Warp *warp, unsigned lane);
/* Where the lane stands, unless it has ended. One that has just faulted is still at its fault. */
ThreadState driver_locate(const Driver *driver, const Warp *warp, unsigned lane,
                          Position *position);
