/* A warp, as strands: sets of lanes that are at the same instruction by the same calls.
 *
 * The strand that is earliest in the program runs first, so lanes that took different branches meet
 * again. That is only an economy: the race detector takes no order from it. */
#pragma once

#include "engine/sim/state.h"

void warp_init(Warp *warp, Block *block, unsigned index);
/* Puts `lanes` at the start of the grid's kernel. */
void warp_start(Warp *warp, Lanes lanes);
void warp_clear(Warp *warp);
/* Makes the first ready strand the active one, and returns its instruction. */
const Instruction *warp_activate(Warp *warp);

/* Moves the active lanes into another frame. */
void warp_enter(Warp *warp, const Context *context);
/* Sets active lanes aside. A handler that does so must set them all aside, and return NULL. */
void warp_park(Warp *warp, Lanes lanes, const Instruction *at, StrandState state, uint32_t key);
/* Makes the lanes that wait in this state ready at their next instruction. */
void warp_wake(Warp *warp, Lanes lanes);
/* Whether all of the warp's lanes that live are active. If not, they wait for the others, and will
 * run the instruction again; the handler then returns NULL. */
bool warp_gather(Warp *warp, const Instruction *instruction);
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
