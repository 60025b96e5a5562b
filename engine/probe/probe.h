/* What the parts of the probe share. It declares the little that it needs of the CUDA runtime's
 * binary interface itself, which is the same in CUDA 12 and 13. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#include "engine/probe/protocol.h"

typedef struct {
    unsigned x, y, z;
} Dim3;

/* Declares and starts to define a function that stands in front of the runtime's own. */
#define INTERPOSE(type, name, ...)                                                                 \
    __attribute__((visibility("default"))) type name(__VA_ARGS__);                                 \
    type name(__VA_ARGS__)
/* The runtime's own function of that name, which must be declared. */
#define RUNTIME(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

bool report_is_wanted(void);
/* Appends one record. The names may be NULL. */
void report_write(ProbeRecord record, const char *kernel, const char *symbol, const void *contents);

/* Notes which buffers a launch was given, and arranges for all of them to be recorded at exit. */
void buffers_see_launch(const void *function, const char *kernel, void **arguments);

bool witness_is_wanted(void);
/* Records a launch that the runtime answered with `status`. */
void witness_launch(const void *function, Dim3 grid, Dim3 block, int status);
/* Waits for the kernels, and records it if one failed. */
void witness_end(void);
