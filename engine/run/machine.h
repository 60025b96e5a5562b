/* What the machine that would run the program on a GPU has to offer. */
#pragma once

#include "engine/run/bench.h"

typedef struct {
    const char *gpu; /* its interned name; NULL if there is none */
    bool has_nvcc, has_sanitizer;
} Machine;

/* Looks at this machine, or at the one that the settings send jobs to. */
bool machine_inspect(const Settings *settings, Machine *machine, Job *job, GError **error);
