/* Loaded PTX: units, the modules that link them, and their names. */
#pragma once

#include "engine/sim/code.h"
#include "engine/sim/memory.h"

/* What all the modules of a process share. */
typedef struct {
    Memory *memory;
    GPtrArray *functions;        /* Function, by address */
    GPtrArray *shared_variables; /* Variable, by stretch of the shared window */
    GHashTable *opcodes;         /* text -> what the decoder made of it */
    GPtrArray *library_folders;  /* char *: code in these is not the user's */
    GPtrArray *modules;          /* Module */
    GHashTable *host_places;     /* Location: those in host code, each once */
    unsigned architecture;       /* the newest that a unit targets, as in 80; or 0 */
    size_t shared_taken;         /* by the variables of the kernel that was decoded last */
} Loader;

typedef struct {
    Function *function;
    Variable *variable;
    bool exported;
} Symbol;

typedef struct {
    Loader *loader;
    GPtrArray *units;    /* Unit */
    GHashTable *exports; /* name -> Symbol */
} Module;

typedef struct {
    const char *path;
    bool in_library;
} SourceFile;

struct Unit {
    Module *module;
    char *text;
    unsigned architecture;
    GHashTable *symbols;  /* name -> Symbol */
    GHashTable *files;    /* number -> SourceFile */
    GHashTable *strings;  /* label -> the name of an inlined function */
    GPtrArray *variables; /* Variable: those of the top level, in order */
    GPtrArray *owned;     /* blocks that are freed with the unit */
};

/* What this name means in the unit, or NULL. */
const Symbol *unit_find(const Unit *unit, const char *name);
/* Makes the unit free `block`, and returns it. */
void *unit_own(Unit *unit, void *block);
