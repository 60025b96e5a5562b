/* Places in the program's host code. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    HOST_FRAMES = 8
};

/* A call to the runtime, or an access by the host itself. */
typedef struct {
    const char *function;
    const void *frames[HOST_FRAMES]; /* return addresses, innermost first; then NULL */
} HostCall;

/* A line of the program; `file` is interned, or NULL. */
typedef struct {
    const char *file;
    unsigned line;
} HostLine;

/* The call that returns to this address, which is under way. Of an instruction that a signal has
 * stopped, give its own address. */
HostCall host_call(const char *function, const void *return_address);
/* The lines of one of its frames, through inlined calls, innermost first. The first question about
 * an address runs addr2line, so it is slow. */
const GArray *host_lines(const void *frame);
/* Whether the code is the C library's, which only copies what it is given. */
bool host_is_c_library(const void *code);
/* Whether the program's threads may wait for each other by means that leave no call to see. */
bool host_hides_order(void);
