/* Declarations, at the top level and in functions, and the initial values of variables. */
#pragma once

#include "engine/sim/ptx/unit.h"

/* One name of a declaration such as ".shared .align 4 .b8 tile[16][16]". */
typedef struct {
    Type type;
    size_t alignment, element_size;
    char *name;
    size_t size;
    bool is_managed;
    bool unsized; /* "name[]" */
} Declaration;

/* Reads from after the state space up to the first name; false if no type is there. */
bool declaration_read_type(Lexer *lexer, Declaration *declaration);
/* Reads a name, which the caller frees, and its dimensions. False, with no name, if it is bad. */
bool declaration_read_name(Lexer *lexer, Declaration *declaration);
/* A variable in global, constant or shared memory. Steps over its initializer. */
Variable *unit_add_variable(Unit *unit, Lexer *lexer, const Declaration *declaration,
                            StateSpace space);
/* Puts a global or constant variable in memory, with its initial value. */
void unit_place_variable(Unit *unit, Variable *variable);
/* Whether `data` is what its initializer gives it. */
bool variable_is_as_initialized(Unit *unit, const Variable *variable, const uint8_t *data);
/* The state space that the current token names, as in ".shared"; else STATE_GENERIC. */
StateSpace state_space_at(const Lexer *lexer);

/* Places all those of the top level, once every unit is read. */
void module_place_variables(const Module *module);
/* Gives them their initial values again. */
void module_reset_variables(const Module *module);
