/* The standard input of the user's program. */
#pragma once

#include "engine/model/settings.h"

/* Makes the settings' input something that each of the program's many runs can read in full: ours
 * if that is a file, or a copy if they name a pipe or "-". */
bool input_share(Settings *settings, GError **error);
