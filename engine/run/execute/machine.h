/* Fills in a Machine. */
#pragma once

#include "engine/run/build/folder.h"

/* Looks at this machine, or at the one that the settings send jobs to. */
bool machine_inspect(const Settings *settings, Machine *machine, Job *job, GError **error);
