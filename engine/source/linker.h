/* The user's functions and variables across all translation units. Private to this folder. */
#pragma once

#include "engine/source/unit.h"

typedef struct {
    const Unit *unit;
    CXCursor cursor;
} Definition;

typedef struct Linker Linker;

/* Adds the kernels of the Units to their program. */
void linker_add_kernels(Program *program, const GArray *units);

/* signature.c: of a kernel or a kernel template. */
Signature *signature_read(const Unit *unit, CXCursor kernel);

/* The definition of what `unit` declares: its own, or else another unit's. If there is none, the
 * result has `unit` and a null cursor. */
Definition linker_find(const Linker *linker, const Unit *unit, CXCursor declaration);
/* Notes that a function, and all that it calls, may run where no tree shows it. Any other
 * declaration is ignored. */
void linker_hide_callers(Linker *linker, const Unit *unit, CXCursor declaration);
