/* How to build and run the user's program. Whoever fills this in owns its strings, and keeps them
 * alive for as long as the engine works. Lists end with NULL; a NULL list is empty. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    DEVICE_AUTO,
    DEVICE_GPU,
    DEVICE_CPU,
} Device;

typedef struct {
    Device device;
    char *log;             /* a saved racecheck report to take the findings from, or NULL */
    char **include_dirs;   /* -I */
    char **defines;        /* -D */
    char **nvcc_flags;     /* already split into words */
    char **arguments;      /* for the program */
    char **kernels;        /* check these alone; all if empty */
    unsigned max_launches; /* check only the first so many; all if 0 */
    unsigned time_limit;   /* seconds for one run; SETTINGS_TIME_LIMIT if 0 */
} Settings;

enum {
    SETTINGS_TIME_LIMIT = 60
};
