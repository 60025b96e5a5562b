/* Launches that do what an earlier one did: they have its kernel, shape and arguments, and the data
 * behind its addresses and branches are unchanged. */
#pragma once

#include "engine/sim/ptx/effects.h"
#include "engine/sim/state.h"

typedef struct {
    unsigned launch; /* its number */
    Settlement settlement;
    uint64_t estimate;
    Counts counts;
    GArray *uses; /* private */
} Precedent;

typedef enum {
    REPEAT_NONE,
    REPEAT_OF_ACCESSES, /* on other data */
    REPEAT_OF_RESULTS,  /* memory already holds all that it would write */
} Repeat;

/* The Regions that a launch reads and writes. */
typedef struct {
    GPtrArray *read, *written;
} Touched;

/* One kernel's precedents. */
GHashTable *repeats_new(void);
/* Sets `precedent` unless the answer is REPEAT_NONE. */
Repeat repeats_find(GHashTable *repeats, const Grid *grid, const Precedent **precedent);
/* After the launch has run, and before anything else has changed memory. */
void repeats_add(GHashTable *repeats, const Grid *grid, const Effects *effects, Touched touched);
/* Adds the Regions that a repeat of it touches. */
void repeats_list(const Precedent *precedent, Memory *memory, Touched touched);
