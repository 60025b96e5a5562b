/* A unit's PTX with the filter's calls in it, and what was learnt on the way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An instruction that uses memory, or one that the filter cannot follow. */
typedef struct {
    unsigned file, line;
    char opcode[24]; /* its start */
} PtxSite;

typedef struct {
    char *name;
    /* These two hold for the functions that it calls, too. */
    unsigned smallest_store; /* in bytes, and at most 4 */
    bool steers_by_stack;    /* see steering.h */
    size_t *parameter_sizes; /* of a kernel */
    size_t parameter_count;
} PtxFunction;

typedef struct {
    char *text;
    char *target; /* the architecture that it names now, such as "90a" */
    PtxSite *sites;
    PtxFunction *functions; /* in order of their names */
    char **files;           /* by number; some are NULL */
    size_t site_count, function_count, file_count;
} Rewritten;
