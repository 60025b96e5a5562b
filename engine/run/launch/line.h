/* Launch lines, translated to C++:
 *
 *     float sums[4]=zero; scan<float><<<(2, 2), 64, 256>>>(float[128]=iota, sums, 128)
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *before;     /* the statements since the last launch, which make its buffers too */
    char *kernel;     /* as written: "ns::scan<float>" */
    const char *name; /* interned: "scan" */
    unsigned template_arguments;
    char *shape; /* "GRID, BLOCK" */
    char *bytes; /* of dynamic shared memory; or NULL */
    char *arguments;
    bool is_cooperative;
    bool is_addressable; /* `kernel` is known to be one function, whatever the arguments are */
} LineLaunch;

typedef struct {
    GPtrArray *launches; /* LineLaunch; never empty */
    GString *after;      /* the statements after the last, which print the buffers too */
} Line;

Line *line_read(const char *text, GError **error);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

/* The statements of a main() that does it all, with launch_support.cuh. The caller frees them. */
char *line_statements(const Line *line);
/* Splits at the separators outside brackets, into strings. NULL if those do not balance. */
GPtrArray *line_split(const char *text, char separator);
