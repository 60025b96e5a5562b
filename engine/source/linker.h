/* The user's functions and variables across all translation units. Private to this folder. */
#pragma once

#include "engine/source/unit.h"

typedef struct {
    const Unit *unit;
    CXCursor cursor;
} Definition;

typedef struct Linker Linker;

/* Finds the kernels of the Units, and adds their signatures to the program. */
Linker *linker_new(Program *program, const GArray *units);
/* Definitions: each instantiation of a kernel that the program uses. */
const GArray *linker_kernels(const Linker *linker);
/* Definitions: all the functions that the program uses, in the order in which they were met. */
const GArray *linker_functions(const Linker *linker);
/* Once the program has their trees: marks the functions that have hidden callers, and frees it. */
void linker_finish(Linker *linker, const Program *program);

/* The definition of what `unit` declares: its own, or else another unit's. If there is none, the
 * result has `unit` and a null cursor. */
Definition linker_find(const Linker *linker, const Unit *unit, CXCursor declaration);
/* Notes that a function, and all that it calls, may run where no tree shows it. Any other
 * declaration is ignored. */
void linker_hide_callers(Linker *linker, const Unit *unit, CXCursor declaration);
