/* Exact terms as Z3's bit vectors, for solver.c alone. */
#pragma once

#include <z3.h>

#include "engine/analysis/symbolic/term.h"

typedef struct {
    Z3_context z3;
    Z3_solver solver;
    GHashTable *made; /* term_key() -> Z3_ast */
} Bits;

/* `side` is as in TERM_SIDE. The term's interval must be finite. */
Z3_ast bits_encode(const Bits *bits, const Term *term, unsigned side);
Z3_ast bits_encode_test(const Bits *bits, const Term *term, unsigned side);
