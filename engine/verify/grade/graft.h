/* Makes programs of a submission's kernels and a solution's main(). */
#pragma once

#include "engine/model/settings.h"
#include "engine/model/sources.h"

/* The solution's host code, in such a program. It never exists on disk. */
#define GRAFT_HOST_FILE "unrace-assignment.cu"

/* The submission's file is the unit of each version, and keeps its lines. */
typedef struct {
    Sources *kernels; /* with all of the solution's host code; NULL if they cannot be joined */
    /* Likewise, but for the functions that launch, where the submission has written those in
     * another way; or NULL. */
    Sources *launchers;
    const char *missing; /* interned: a kernel that main() launches and it lacks; or NULL */
    bool has_own_kernel; /* rather than only those of the solution's files */
    bool has_own_main;   /* and its host code is not the solution's */
    bool has_streams;    /* the solution's host code makes some, so its order is part of the task */
} Graft;

bool graft_init(Graft *graft, const Settings *settings, const Sources *solution,
                const Sources *submission, GError **error);
void graft_clear(Graft *graft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graft, graft_clear)
