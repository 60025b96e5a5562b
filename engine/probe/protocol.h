/* How to run a program under the probe, and the report that it leaves.
 *
 * Link the program with the shared CUDA runtime, and name libunrace-probe.so in LD_PRELOAD. The
 * probe depends on the C library alone, so that it loads on any machine that has the toolkit. */
#pragma once

#include <stdint.h>

/* The file to append records to. Without it the probe does nothing. */
#define PROBE_ENV_REPORT "UNRACE_PROBE_REPORT"
/* If set, record the device buffers. */
#define PROBE_ENV_BUFFERS "UNRACE_PROBE_BUFFERS"
/* If set, time nothing, and record the launches that fail as well. */
#define PROBE_ENV_WITNESS "UNRACE_PROBE_WITNESS"

typedef enum {
    PROBE_LAUNCH = 0x70720101, /* the values also serve as the format's version */
    PROBE_BUFFER,
    /* In these two the number is a cudaError_t, and the symbol is the runtime's words for it. */
    PROBE_REFUSAL, /* of a launch */
    PROBE_ENDING,  /* the device's state when the program left it */
} ProbeKind;

/* Each is followed by its kernel's mangled name, its symbol's name, and its contents. */
typedef struct {
    uint32_t kind; /* ProbeKind */
    uint32_t kernel_length, symbol_length;
    uint32_t number;   /* of a buffer, in order of allocation */
    int32_t parameter; /* of a buffer: as in Buffer */
    uint32_t grid[3], block[3], shared_bytes, registers;
    float milliseconds;
    uint64_t size; /* of the contents */
} ProbeRecord;
