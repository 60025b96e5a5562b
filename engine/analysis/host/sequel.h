/* What the host may go on to launch, whatever path it takes from some point. Thread-safe. */
#pragma once

#include "engine/source/program.h"

typedef enum {
    SEQUEL_NONE, /* no launch can follow */
    /* Only the listed kernels can. Each is launched from one place, in blocks of one shape, and all
     * the program's work is in the default stream and in memory that the host cannot touch. */
    SEQUEL_KNOWN,
    SEQUEL_UNKNOWN,
} Sequel;

/* From a call or an access on that line. Adds the kernels' interned names. */
Sequel host_sequel(const Program *program, Place place, GPtrArray *kernels);
