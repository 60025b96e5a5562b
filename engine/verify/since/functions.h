/* The functions of a file, from its text alone: host code and other builds' branches too. */
#pragma once

#include "engine/model/sources.h"

typedef struct {
    const char *name; /* interned, without a scope */
    Span span;        /* from its head to the end of its body; it has no line or column */
    unsigned body;    /* the offset of its '{'; 0 if it is only declared */
} FunctionText;

/* Appends the file's FunctionTexts, in order. */
void functions_add(GArray *functions, const SourceFile *file);
GArray *functions_of(const SourceFile *file);
/* The definition that holds the start of the span, or NULL. */
const FunctionText *functions_around(const GArray *functions, Span span);
bool functions_define(const GArray *functions, const char *name);
