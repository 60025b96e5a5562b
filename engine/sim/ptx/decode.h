/* Turns the bodies of functions into instructions. */
#pragma once

#include "engine/sim/code.h"

/* Decodes the function, which must have a body, unless that is done. It never fails: a statement
 * that cannot be read becomes an instruction that stops the program as unsupported. */
void function_decode(Function *function);

static inline bool function_is_defined(const Function *function)
{
    return function->body.kind != TOKEN_END;
}

/* What a kernel needs, with all the functions that it names. */
typedef struct {
    size_t shared_size;      /* static */
    const Variable *dynamic; /* an extern __shared__ array, or NULL */
    bool signals;            /* see Function */
    bool uses_proxy;         /* likewise */
} Needs;

Needs function_needs(Function *kernel);
