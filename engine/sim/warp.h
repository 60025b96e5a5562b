/* A warp, as strands: sets of lanes that are at the same instruction by the same calls.
 *
 * The strand that is earliest in the program runs first, so lanes that took different branches meet
 * again. That is only an economy: the race detector takes no order from it. */
#pragma once

#include "engine/sim/calls.h"
#include "engine/sim/race/order.h"

typedef enum {
    STRAND_READY,
    STRAND_AT_BARRIER,    /* `key` is the barrier's number */
    STRAND_AT_COLLECTIVE, /* `key` is the mask of the lanes that take part */
} StrandState;

typedef struct {
    Lanes lanes;
    StrandState state;
    uint32_t key;
    const Instruction *at;
    const Context *context;
} Strand;

enum {
    SUSPICIOUS_POLLS = 1 << 20, /* in a grid, with no change to memory */
    LONGEST_SPIN = 256,         /* polls of a warp, in one lap of a loop that waits */
};

/* What tells whether a warp waits for memory to change, and whether it would do so for ever. */
typedef struct {
    uint64_t digests[4]; /* of what its latest atomic or volatile reads saw */
    uint64_t state;      /* a digest of its registers, when the polls became suspicious */
    unsigned count;      /* since then */
    bool is_stuck;       /* that state has come again */
} Polls;

typedef struct Taint Taint;

struct Warp {
    /* Of the strand that runs: */
    Row enabled; /* all ones in its lanes */
    Row *banks[2];
    Lanes active;
    const Context *context;
    const Instruction *meeting; /* where the next strand is ready to run, or NULL */

    int fuel; /* accesses and laps of loops, until another warp gets a turn */
    Lanes live, ready;
    Lanes deferred;  /* they spin, so any others go first */
    Lanes favourite; /* a lane that runs ahead of the others */
    Lanes carries;
    unsigned laps;
    unsigned strays; /* bad accesses */
    Polls polls;
    GArray **copies; /* by lane, for ops/copies.c; or NULL */
    /* From when it first holds an unknown value: one block of memory for ops/taint.c, and what then
     * runs each instruction in place of the instruction's own handler. */
    Taint *taint;
    Handler supervisor;

    Grid *grid;
    Block *block;
    unsigned index;                        /* within the block */
    uint32_t thread;                       /* the number of lane 0 */
    uint16_t thread_indexes[3][WARP_SIZE]; /* threadIdx.x, y and z */
    Row *stack;
    unsigned stack_rows;
    WarpOrder order;
    unsigned strand_count;
    Strand strands[WARP_SIZE]; /* all but the one that runs */
};

void warp_init(Warp *warp, Block *block, unsigned index);
/* Puts `lanes` at the start of the grid's kernel. */
void warp_start(Warp *warp, Lanes lanes);
void warp_clear(Warp *warp);
/* Runs until the fuel is spent or no lane is ready. */
void warp_run(Warp *warp);

/* Moves the active lanes into another frame. */
void warp_enter(Warp *warp, const Context *context);
/* Sets active lanes aside. A handler that does so must set them all aside, and return NULL. */
void warp_park(Warp *warp, Lanes lanes, const Instruction *at, StrandState state, uint32_t key);
/* Makes the lanes that wait in this state ready at their next instruction. */
void warp_wake(Warp *warp, Lanes lanes);
/* Ends these active lanes; the others go on at `next`. Returns NULL, for a handler to return. */
const Instruction *warp_end_lanes(Warp *warp, Lanes lanes, const Instruction *next);
/* Lets only `lanes` go on, and leaves the other active lanes at `at`. */
void warp_narrow(Warp *warp, Lanes lanes, const Instruction *at);
/* Stops the launch, because the simulator does not support `what`. Returns NULL, likewise. */
const Instruction *warp_refuse(Warp *warp, const Instruction *instruction, const char *what);
/* Notes what an atomic or volatile read saw. A warp that sees the same again is waiting. */
void warp_poll(Warp *warp, uint64_t digest);

/* Parks the active lanes at `next`, so that the scheduler decides what runs. Returns NULL. */
static inline const Instruction *warp_pause(Warp *warp, const Instruction *next)
{
    warp_park(warp, warp->active, next, STRAND_READY, 0);
    return NULL;
}

/* What a handler returns after a step that costs fuel. */
static inline const Instruction *warp_spend(Warp *warp, const Instruction *next)
{
    return --warp->fuel > 0 ? next : warp_pause(warp, next);
}

/* An operand of the instruction at which a strand waits. */
static inline uint64_t *strand_row(const Warp *warp, const Strand *strand, Operand operand)
{
    Row *bank = operand.bank == BANK_FRAME ? warp->stack + strand->context->base
                                           : strand->context->function->constants;
    return bank[operand.row].lane;
}

#define FOR_EACH_STRAND(strand, warp)                                                              \
    for (Strand * (strand) = (warp)->strands; (strand) < (warp)->strands + (warp)->strand_count;   \
         (strand)++)
