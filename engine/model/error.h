/* The engine's GError domain. A message is one clear sentence that names the cause; a compiler's
 * own words may follow on further lines. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define UNRACE_ERROR (unrace_error_quark())

typedef enum {
    UNRACE_ERROR_INPUT, /* a file, option or command that the user gave */
    UNRACE_ERROR_BUILD, /* the program does not compile or link */
    UNRACE_ERROR_TOOL,  /* nvcc, the GPU or another tool is missing or broken */
    UNRACE_ERROR_CANCELLED,
} UnraceError;

GQuark unrace_error_quark(void);

/* Sets an error about the user's input, and returns false. */
bool unrace_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
