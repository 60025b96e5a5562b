/* What nvcc makes of a program's flags, learnt from a dry run. An architecture is an interned name
 * without its "sm_": "80", "90a". Thread-safe. */
#pragma once

#include "engine/run/build/flags.h"
#include "engine/run/execute/process.h"

/* Adds the flags that change what code means, but for those that name macros, files or targets. */
void nvcc_add_dialect(Process *process, const Flags *flags);

/* The architectures that nvcc compiles for, given the options in `targets`, which may be none.
 * The newest is first. If nvcc rejects the options, the error quotes it. */
GPtrArray *nvcc_architectures(const Flags *flags, const GPtrArray *targets, GError **error);
/* Likewise, those in the output of dry runs. */
GPtrArray *nvcc_architectures_in(const char *commands);
/* The macros, as "NAME" or "NAME=VALUE", that nvcc defines in device code for the architecture;
 * none if it does not run. */
char **nvcc_macros(const Flags *flags, const char *architecture);

/* 90 for "90a". */
unsigned architecture_number(const char *architecture);
/* Adds it to a list that has the newest first, unless it is there. */
void architectures_add(GPtrArray *architectures, const char *name);
