/* Starts a program so that neither it nor anything that it forks can outlive unrace. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    SUPERVISOR_BACKGROUND, /* the program is cut off from the terminal */
    SUPERVISOR_PATIENT,    /* likewise, and it has not ended until all that it forked has */
    SUPERVISOR_FOREGROUND,
} SupervisorMode;

typedef struct {
    GPid pid;
    int lifeline; /* becomes readable when the program and all its descendants are gone */
} Supervisor;

/* Runs `argv`, whose first word is a path, in `folder` (ours if NULL) with `streams` as its
 * standard streams. */
bool supervisor_start(Supervisor *supervisor, char *const *argv, const char *folder,
                      const int streams[3], SupervisorMode mode, GError **error);
/* Whether the program ended within that time. */
bool supervisor_wait(const Supervisor *supervisor, int milliseconds);
/* Stops the program if it still runs. Returns its exit status, or 128 + the signal. */
int supervisor_finish(Supervisor *supervisor);
