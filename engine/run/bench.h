/* Where builds and runs are laid out, and for which machine. */
#pragma once

#include "engine/model/settings.h"
#include "engine/run/process.h"
#include "engine/run/scratch.h"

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
} Bench;

Bench *bench_new(const Settings *settings, const Machine *machine, bool portable, GError **error);
void bench_free(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

/* Whether its processes find the user's files without being sent them. */
bool bench_sees_files(const Bench *bench);

/* A process with a fresh folder, which finds the toolkit's programs and libraries. */
Process *bench_process(const Bench *bench, const char *label);
/* What to call one of the toolkit's programs by. */
const char *bench_tool(const Bench *bench, const char *name);
/* Makes the process load one of unrace's libraries. */
bool bench_preload(const Bench *bench, Process *process, const char *library, GError **error);
bool bench_preload_probe(const Bench *bench, Process *process, GError **error);
/* Copies a file into the process's folder, and returns the copy's path. */
char *bench_bring(const Process *process, const char *path, const char *name, GError **error);
