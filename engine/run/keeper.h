/* Starts a program so that neither it nor anything that it forks can outlive unrace. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    KEEPER_BACKGROUND, /* the program is cut off from the terminal */
    KEEPER_PATIENT,    /* likewise, and it has not ended until all that it forked has */
    KEEPER_FOREGROUND,
} KeeperMode;

typedef struct {
    GPid pid;
    int lifeline; /* becomes readable when the program and all its descendants are gone */
} Keeper;

/* Runs `argv`, whose first word is a path, in `folder` (ours if NULL) with `streams` as its
 * standard streams. */
bool keeper_start(Keeper *keeper, char *const *argv, const char *folder, const int streams[3],
                  KeeperMode mode, GError **error);
/* Whether the program ended within that time. */
bool keeper_wait(const Keeper *keeper, int milliseconds);
/* Stops the program if it still runs. Returns its exit status, or 128 + the signal. */
int keeper_finish(Keeper *keeper);
