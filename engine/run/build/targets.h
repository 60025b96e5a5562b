/* The architectures that a program is checked for: those that its flags name; with none, the
 * GPU's; and with no GPU either, the simulator's usual one and nvcc's default. */
#pragma once

#include "engine/run/build/flags.h"

/* The oldest architecture with asynchronous copies, and so the one that hides least. */
#define TARGET_USUAL "80"

typedef enum {
    TARGET_RUN,
    TARGET_RUN_IF_ASKED, /* only if targets_differ_in() the user's files */
    TARGET_BUILT,        /* repairs must only build for it */
} TargetUse;

typedef struct {
    const char *architecture; /* as in nvcc.h */
    bool is_guess;            /* no flag names it, so the program need not build for it */
    TargetUse use;
} BuildTarget;

/* BuildTargets, with the one to look at first in front. `gpu` is the GPU's architecture, or NULL.
 */
GArray *targets_of_flags(const Flags *flags, const char *gpu, GError **error);
/* Likewise, for a build that was seen to compile for `architectures`, newest first. */
GArray *targets_of_build(const GPtrArray *architectures, const char *gpu);
/* Whether the user's own code asks which architecture it is compiled for. */
bool targets_differ_in(const Sources *files);
