/* Host code as the steps that touch buffers and streams. Thread-safe. */
#pragma once

#include "engine/analysis/host/calls.h"
#include "engine/source/program.h"

/* What a step does to one buffer. */
typedef struct {
    const char *buffer;  /* as from host_buffer() */
    const Node *pointer; /* NULL for a variable that a kernel names */
    int parameter;       /* of a launch; else -1 */
    bool reads, writes;
} HostUse;

typedef struct {
    const Node *node;
    HostRole role;
    const RuntimeCall *call; /* NULL for an access, a call with no row, and <<<...>>> */
    const char *name;        /* of the kernel or the function; NULL for an access */
    const Node *stream;      /* the argument, also if it is left out; NULL if there is none */
    GArray *uses;            /* HostUse */
} HostStep;

/* The HostSteps of all the program's host code, in tree order. They go with the program. */
const GPtrArray *host_steps(const Program *program);

/* An interned key for what the pointer leads into, by the variable that it was first kept in; NULL
 * if that cannot be told. All the pointers of one array have one key. */
const char *host_buffer(const Node *pointer);
/* Whether the pointer is the start of its buffer, and of no other. */
bool host_is_start(const Node *pointer);
/* NULL if the step leaves the buffer alone, as far as the code shows. */
const HostUse *host_use(const HostStep *step, const char *buffer);
/* The call's argument of that number in its RuntimeCall; NULL for 0. */
const Node *host_argument(const HostStep *step, unsigned number);

/* Whether the code gives the step a stream, and not the default one. */
bool host_has_named_stream(const HostStep *step);
/* Whether the two spell their streams alike. */
bool host_streams_match(const HostStep *a, const HostStep *b);
/* Whether the expression may have another value in another round of the loop. */
bool host_varies(const Node *expression, const Node *loop);
/* Whether the host can go from one step to the other without running `stop`, which may be NULL. */
bool host_reaches(const HostStep *from, const Node *to, const Node *stop);
