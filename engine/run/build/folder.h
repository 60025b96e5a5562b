/* Where builds and runs are laid out, and for which machine. */
#pragma once

#include "engine/model/settings.h"
#include "engine/run/execute/process.h"
#include "engine/run/execute/scratch.h"

/* What the machine that would run the program on a GPU has to offer. */
typedef struct {
    const char *gpu;          /* its interned name; NULL if there is none */
    const char *architecture; /* the GPU's, as in nvcc.h; NULL if unknown */
    bool shares_files;        /* it has the current folder too, as a cluster's nodes do */
    bool has_nvcc, has_sanitizer;
    /* Which of the options that came during CUDA 12 its compute-sanitizer has. */
    bool has_strip_paths, has_kernel_name;
    const char *injection_path; /* interned: where compute-sanitizer's libraries are; or NULL */
} Machine;

typedef struct {
    const Settings *settings;
    Machine machine;
    Scratch *scratch;
    const char *here; /* the user's current folder */
    /* The whole scratch folder will be sent elsewhere, so it may hold no link to this machine. */
    bool portable;
} BuildFolder;

BuildFolder *build_folder_new(const Settings *settings, const Machine *machine, bool portable,
                              GError **error);
void build_folder_free(BuildFolder *build_folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildFolder, build_folder_free)

/* Whether its processes find the user's files without being sent them. */
bool build_folder_sees_files(const BuildFolder *build_folder);

/* A process with a fresh folder, which finds the toolkit's programs and libraries. */
Process *build_folder_process(const BuildFolder *build_folder, const char *label);
/* What to call one of the toolkit's programs by. */
const char *build_folder_tool(const BuildFolder *build_folder, const char *name);
/* Makes the process load one of unrace's libraries. */
bool build_folder_preload(const BuildFolder *build_folder, Process *process, const char *library,
                          GError **error);
bool build_folder_preload_probe(const BuildFolder *build_folder, Process *process, GError **error);
/* Writes the filter's device code into the process's folder, and returns its path. */
char *build_folder_bring_filter(const Process *process, GError **error);
/* Copies a file into the process's folder, and returns the copy's path. */
char *build_folder_bring(const Process *process, const char *path, const char *name,
                         GError **error);
