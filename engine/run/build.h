/* One version of the program, laid out and ready to be built in one way. */
#pragma once

#include "engine/run/bench.h"
#include "engine/run/flavour.h"
#include "engine/run/includes.h"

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
    char *root;       /* of its mirror */
    Process *process; /* that builds it */
    char *product;    /* the program, or the PTX file; NULL for a project */
    char *project;    /* the copy in which a project's commands run; or NULL */
} Build;

/* With `device_only`, the product is the PTX of a single unit. */
Build *build_new(const Bench *bench, const Version *version, Flavour flavour, bool device_only,
                 Job *job, GError **error);
/* Also removes its files. */
void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* After its process ran: whether it built; if not, the error quotes the compiler. */
bool build_check(const Bench *bench, const Build *build, GError **error);
/* All that its process printed, with the user's paths. */
char *build_log(const Build *build);
/* Makes whatever the process builds with nvcc come out in that flavour. */
bool build_steer(const Bench *bench, Process *process, Flavour flavour, GError **error);
