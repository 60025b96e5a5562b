/* One version of the program, laid out and ready to be built in one way. */
#pragma once

#include "engine/run/build/flavour.h"
#include "engine/run/build/folder.h"
#include "engine/run/build/includes.h"

/* A version with all that decides how it builds. */
typedef struct {
    Sources *sources; /* as the user knows them */
    Sources *units;   /* those, or the driver of a launch line that includes them */
    Flags *flags;
    const char *architecture; /* that the simulator runs; NULL for a project's newest */
    Includes *includes;
    char *digest;    /* equal for versions that build alike */
    char *host_code; /* equal for versions that differ only in device code; NULL if unknown */
} Version;

Version *version_new(const Settings *settings, const Sources *sources, const char *architecture,
                     GError **error);
void version_free(Version *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_free)

typedef struct {
    Flavour flavour;
    char *root;       /* of its mirror; or a project's layer */
    Process *process; /* that builds it */
    char *product;    /* the program, or the PTX file; NULL for a project */
    bool is_project;
} Build;

/* With `device_only`, the product is the PTX of a single unit. */
Build *build_new(const BuildFolder *build_folder, const Version *version, Flavour flavour,
                 bool device_only, Job *job, GError **error);
/* Also removes its files. */
void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Where SIM_REPLAY_PROGRAM finds its device code. */
static inline const char *build_device_code(const Build *build)
{
    return build->is_project ? build->root : build->product;
}

/* After its process ran: whether it built; if not, the error quotes the compiler. */
bool build_check(const BuildFolder *build_folder, const Build *build, GError **error);
/* Of a project: what nvcc did, as flags_add_build_log() reads it, with the user's paths. */
char *build_log(const Build *build);
/* Makes the process run a command of the user's on the layer, so that whatever it builds with nvcc
 * comes out in that flavour. `after` is the layer of the project's build, or NULL. */
bool build_steer(const BuildFolder *build_folder, Process *process, const char *layer,
                 const char *after, Flavour flavour, GError **error);
