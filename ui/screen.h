/* The full-screen front end. It shows a workspace and sends it commands; it decides nothing. */
#pragma once

#include "engine/workspace/workspace.h"

/* Takes over the terminal until the user quits. It checks the sources, and then runs the command
 * lines in `startup` (a NULL-terminated list, or NULL) as if they were typed. It handles signals
 * itself. Returns 0; or the number of the signal that ended it, which the caller raises again once
 * it has cleaned up; or -1 with `error` set, as when there is no terminal. */
int screen_run(Workspace *workspace, char *const *startup, GError **error);
