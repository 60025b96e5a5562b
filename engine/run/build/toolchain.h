/* Finds the CUDA Toolkit, the GPU and unrace's own libraries. Thread-safe. */
#pragma once

#include "engine/run/job.h"

/* The interned path of one of the toolkit's programs ("nvcc", "ncu"), or NULL. It is looked for
 * on PATH, then in $CUDA_HOME, $CUDA_PATH, /usr/local/cuda and ~/.local/share/unrace/cuda. */
const char *toolchain_program(const char *name);
/* nvcc's path. The error says how to get it. */
const char *toolchain_nvcc(GError **error);
/* The interned folder that holds the toolkit's include/cuda_runtime.h. Runs nothing. */
const char *toolchain_root(GError **error);
/* The interned folder of the toolkit's libcudart.so; NULL if that is among the system's own. */
const char *toolchain_runtime_folder(void);
/* The interned path of a file that is installed with unrace: beside the executable, or in
 * ../lib/unrace. */
const char *toolchain_library(const char *name, GError **error);

/* One line of `unrace doctor`. */
typedef struct {
    const char *name; /* "nvcc", "simulator", "GPU", "racecheck", "profiler" */
    bool works;
    bool required; /* unrace can do nothing without it */
    char *detail;  /* its version and path, or what is wrong */
    char *remedy;  /* how to get it, and what it adds; NULL if it works */
} ToolFact;

/* Tries each tool for real, on a small program. Returns an array of ToolFact that owns them. */
GArray *toolchain_doctor(Job *job);
