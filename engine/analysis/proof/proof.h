/* Proves a launch free of races without running it. The proof covers all its blocks and threads,
 * barriers that they reach together, and accesses that stay within their variables and allocations.
 * An access that depends on loaded data is taken to stay there. Thread-safe. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/source/program.h"

typedef enum {
    PROOF_NONE,
    PROOF_SUSPECT, /* `threads` may collide, part at a barrier, or leave an array: run them */
    PROOF_OF_LAUNCH,
    /* Also for any other data and numbers in blocks of this shape, and any grid along the axes that
     * the kernel reads, if the arrays are distinct and large enough and no index overflows. */
    PROOF_FOR_ALL,
} ProofKind;

typedef struct {
    ProofKind kind;
    ThreadId threads[2];
    const char *obstacle; /* of PROOF_NONE: a clause that says why, with its line; interned */
} Proof;

/* Launches that differ only in their data or in floating-point arguments share one answer. */
Proof proof_of_launch(const Program *program, const Launch *launch);
