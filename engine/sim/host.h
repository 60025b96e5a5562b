/* Places in the program's host code. */
#pragma once

#include "engine/sim/ptx/module.h"

/* A call to the runtime. */
typedef struct {
    const char *function;
    const void *return_address;
} HostCall;

/* The first line of the call at this address that is not in a header of the toolkit; its file is
 * NULL if there is none. It runs addr2line, so it is slow. */
Location host_locate(const Loader *loader, const void *return_address);
