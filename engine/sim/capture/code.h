/* The version of the device code that a capture is replayed with. */
#pragma once

#include "engine/sim/ptx/module.h"

/* Loads the code that defines the kernel, from a PTX file, a program or a library, or from one in a
 * folder. Of several there, it takes the one with the base name `binary`, which may be NULL.
 * Returns the kernel; NULL if none or several fit. */
Function *code_load(Loader *loader, const char *path, const char *kernel, const char *binary);
/* What another version of the kernel's module knew by this name, or NULL. */
const Symbol *code_find(const Function *kernel, const char *name);
