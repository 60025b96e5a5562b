/* Finds the cause of a failed build in all that the compilers, the linker and make printed. */
#pragma once

#include "engine/model/span.h"
#include <stdbool.h>

typedef enum {
    FAILURE_COMPILING,
    FAILURE_LINKING,
    FAILURE_OTHER, /* no line is known for an error */
} FailureKind;

typedef struct {
    FailureKind kind;
    /* The first error with its source line and notes, or else the last lines. Each line starts with
     * a line feed, and the error's own is the first. */
    char *quoted;
} Failure;

/* Paths in the folder `here` are quoted without it. The caller frees `quoted`. */
Failure diagnostics_first_error(const char *log, const char *here);
/* Where the first error that a message quotes stands; `file` is NULL if that is in no file. */
Place diagnostics_place(const char *message);
