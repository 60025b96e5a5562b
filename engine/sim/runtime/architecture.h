/* What differs between GPUs. The device is the one that the program's PTX targets. */
#pragma once

#include "engine/sim/ptx/module.h"

typedef struct {
    unsigned number;                              /* as in 80 */
    unsigned processor_threads, processor_blocks; /* what one multiprocessor holds */
    unsigned processor_shared_size;
    unsigned max_shared_size;      /* of a block, if the program asks for it */
    unsigned reserved_shared_size; /* of each block */
} Architecture;

Architecture architecture_of(const Loader *loader);
