/* The macros by which an absent header could change a slice without breaking its build: those that
 * an #if tests, where that decides what the slice holds. */
#pragma once

#include "engine/run/launch/slice.h"

typedef struct {
    const char *macro; /* interned */
    const SourceFile *file;
    unsigned offset;  /* of its first test */
    bool has_default; /* the user's files define it if nothing else has */
} Doubt;

/* Doubts, bar those that a -U settles. The tested macros are added to the slice. */
GArray *doubts_find(const Outline *outline, Slice *slice);
