/* Places in the program's host code. */
#pragma once

#include "engine/sim/ptx/module.h"

/* A call to the runtime, or an access by the host itself. */
typedef struct {
    const char *function;
    const void *return_address;
} HostCall;

/* The first line of the call at this address that is not in a library's header; its file is NULL if
 * there is none. The first question about an address runs addr2line, so it is slow. */
const Location *host_locate(Loader *loader, const void *return_address);
/* The first of these return addresses that has such a line; else the first. */
const void *host_choose_caller(Loader *loader, void *const *frames, int count);
/* Likewise, among the calls that have led from this one to the present. */
const void *host_find_caller(Loader *loader, const void *return_address);
