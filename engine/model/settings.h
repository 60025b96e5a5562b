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

/* Which of two right repairs comes first. */
typedef enum {
    PREFER_SIZE,
    PREFER_SPEED,
} Preference;

typedef struct {
    Device device;
    Preference preference;
    char *log;             /* a saved racecheck report to take the findings from, or NULL */
    char **include_dirs;   /* -I */
    char **defines;        /* -D */
    char **nvcc_flags;     /* already split into words */
    char **arguments;      /* for the program */
    char **kernels;        /* check these alone; all if empty */
    unsigned max_launches; /* check only the first so many; all if 0 */
    unsigned time_limit;   /* seconds for one run; SETTINGS_TIME_LIMIT if 0 */
    unsigned cores;        /* how many processes may run at a time; as many as there are if 0 */
    char *input;           /* a file that is the program's standard input; none if NULL */
    char *build_command;   /* the project's own, for sh; it changes no file for real */
    char *run_command;     /* likewise; set if and only if `build_command` is */
    char *database;        /* -p: the folder of a compile_commands.json to take flags from */
    char *test_command;    /* for sh: a further check that a repair must pass */
    char *reference;       /* for sh: the program's output must equal this command's */
    char *launch;          /* a launch line, from which main() is made */
    char *remote;          /* the ssh host that builds and runs on a GPU */
    char *launcher;        /* a command that each run on a GPU is prefixed with */
    bool counters;         /* a comparison also reads the hardware's counters */
    bool parses_once;      /* no later version will be parsed, so nothing is prepared for one */
} Settings;

enum {
    SETTINGS_TIME_LIMIT = 60
};
