/* The ways in which a program is built. */
#pragma once

#include <stdbool.h>

typedef enum {
    FLAVOUR_NONE, /* there is nothing to build */
    FLAVOUR_SIMULATOR,
    FLAVOUR_SIMULATOR_OPTIMISED,
    FLAVOUR_DEBUG,     /* -G */
    FLAVOUR_OPTIMISED, /* -lineinfo */
    FLAVOUR_RELEASE,   /* -DNDEBUG */
} Flavour;

static inline bool flavour_is_simulated(Flavour flavour)
{
    return flavour == FLAVOUR_SIMULATOR || flavour == FLAVOUR_SIMULATOR_OPTIMISED;
}

/* For people: "building with -G". */
const char *flavour_label(Flavour flavour);
/* nvcc's flags, but for the architecture. The list ends with NULL. */
const char *const *flavour_flags(Flavour flavour);
