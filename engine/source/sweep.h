/* A sweep is a loop that shares out the elements of an array, a part in each round. If it also
 * reads the array, then ordering its rounds decides which reads get old values and which get new
 * ones. That is right where they all get one kind, as in a table that is filled row by row. */
#pragma once

#include "engine/source/tree.h"

/* From the least harm to the most. */
typedef enum {
    SWEEP_HARMLESS, /* no sweep, or one that reads only what is yet to be written */
    SWEEP_UNKNOWN,  /* it may read what an earlier round wrote */
    SWEEP_BEHIND,   /* it reads one distance from its own element, and likely behind it */
    SWEEP_MIXED,    /* it reads some elements before their round, and others after it */
    SWEEP_CHUNKS,   /* each thread walks its own run of elements, and reads into the next run */
} Sweep;

/* The worst that holds of a loop around both accesses. */
Sweep sweep_of(const Access *write, const Access *read);
/* Of two statements, each a write and a read, that may be two rounds written out. */
Sweep sweep_written_out(const Access *const first[2], const Access *const second[2]);
