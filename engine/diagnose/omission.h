/* A statement that the code's own way of ordering two accesses lacks: the fence of a lock, a flag
 * or a counter, the barrier at such a signal, or the wait for an asynchronous operation. */
#pragma once

#include "engine/source/tree.h"

typedef enum {
    OMISSION_WAIT,
    OMISSION_BARRIER,
    OMISSION_FENCE,
    OMISSION_CLUSTER_BARRIER,
    OMISSION_PROXY_FENCE,
} OmissionKind;

typedef enum {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDE_INSTEAD, /* the statement is of the right kind, but too weak */
} OmissionSide;

typedef struct {
    OmissionKind kind;
    const Node *statement;
    OmissionSide side;
    const char *code;    /* interned: the missing statement, or two on lines of their own */
    unsigned together;   /* the width of the threads that must all run it; 0 if each may alone */
    const Access *cause; /* of the signal; or the operation to wait for */
} Omission;

/* Adds it to the array, unless that has it for the same text. */
void omissions_add(GArray *omissions, Omission omission);
/* "__threadfence() before line 12, and ..." */
char *omissions_list(const GArray *omissions);
