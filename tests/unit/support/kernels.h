/* Kernel models for tests, from source text. All of them come from one parser, so the toolkit's
 * headers are read once as long as the texts begin with the same #includes. */
#pragma once

#include "engine/source/program.h"

/* clang keeps the headers only for a file that exists, so each text stands in for this one. */
#define KERNELS_PATH "tests/unit/support/kernels.h"

/* The model of `text`, which must parse without errors. The caller unrefs it. */
Program *kernels_parse(const char *text);
/* The same, errors allowed. */
Program *kernels_parse_any(const Sources *sources);

/* These fail the test if there is no such thing. */

/* The first kernel of that name; NULL is the first of all. */
const Kernel *kernels_find(const Program *program, const char *name);
/* The outermost node with exactly this text: the first, or the one after `skip` others. */
const Node *kernels_node(const Kernel *kernel, const char *text, unsigned skip);
/* The variable of that name, one in memory rather than a local. */
const Variable *kernels_variable(const Kernel *kernel, const char *name);
/* The access to memory of this kind at the node with exactly this text, after `skip` others. */
const Access *kernels_access(const Kernel *kernel, AccessKind kind, const char *text,
                             unsigned skip);
