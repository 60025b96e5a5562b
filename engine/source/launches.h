/* What the program's own text promises of every launch of a kernel. */
#pragma once

#include "engine/source/tree.h"

typedef enum {
    LAUNCHES_ANY,       /* they differ, there are none, or some use of its name is not understood */
    LAUNCHES_ONE_BLOCK, /* the grid is written as 1 */
    LAUNCHES_COOPERATIVE, /* by cudaLaunchCooperativeKernel() */
} Launches;

/* Thread-safe. */
Launches launches_of(const Kernel *kernel);
