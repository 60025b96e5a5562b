/* The places at which host code launches a kernel. */
#pragma once

#include "engine/run/launch/outline.h"

/* The arrays hold Tokens, which point into the outline. */
typedef struct {
    Tokens code; /* the function around it, with its macros expanded */
    const Token *name;
    GArray *template_arguments, *configuration, *arguments;
} LaunchSite;

/* LaunchSites of the kernel of that interned name, in the order of the text. */
GArray *sites_find(const Outline *outline, const char *kernel);
/* Of the first CUDA file, beside `path` or one folder up, that launches the kernel; or NULL. */
Outline *sites_outline_nearby(const char *path, const Flags *flags, const char *kernel);
