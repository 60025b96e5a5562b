/* A module is the device code of one fat binary: one unit of PTX, or several that are linked.
 *
 * Loading reads only the declarations; a function's body is decoded when it is first needed. What
 * cannot be read is left out, and code that needs it stops as unsupported if it ever runs. */
#pragma once

#include "engine/sim/ptx/unit.h"

/* `library_folders` is separated by colons, and may be NULL. */
Loader *loader_new(Memory *memory, const char *library_folders);
void loader_free(Loader *loader);
/* NULL if no function has this address. */
Function *loader_function_at(const Loader *loader, uint64_t address);
/* The address of a shared variable within the shared window; 0 if the window is full. */
uint64_t loader_place_shared(Loader *loader, Variable *variable);

/* Whether the file is one of the toolkit's or the system's headers. */
bool loader_is_library(const Loader *loader, const char *path);
/* The innermost line of the call that is not in such a header; its file is NULL if there is none.
 */
const Location *loader_locate(const Loader *loader, const HostCall *call);
/* Gives all variables their initial values again. */
void loader_reset_variables(const Loader *loader);

/* Reads and links the texts (char *), and puts their variables in memory. The loader owns it. */
Module *module_load(Loader *loader, const GPtrArray *texts);
/* What the host code knows by this name, or NULL. */
const Symbol *module_find(const Module *module, const char *name);
