/* What a launch of a kernel must supply. Unlike a Kernel, a signature exists for a template that
 * nothing instantiates. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "engine/model/span.h"

typedef enum {
    PARAMETER_OTHER,
    PARAMETER_TYPE, /* of a template */
    PARAMETER_BOOL,
    PARAMETER_INTEGER,
    PARAMETER_ENUM,
    PARAMETER_REAL, /* halves too */
    PARAMETER_POINTER,
    PARAMETER_ARRAY,
    PARAMETER_STRUCT, /* one that a list in braces makes */
} ParameterKind;

/* Also a part of one. The strings are interned. */
typedef struct {
    ParameterKind kind;
    const char *name;
    const char *type; /* unqualified, as written */
    unsigned length;  /* of an array; 0 if it depends on a template's argument */
    bool has_default;
    GPtrArray *parts; /* Parameter: a struct's fields, or the element of a pointer or an array */
} Parameter;

typedef struct {
    const char *name;  /* interned, as Kernel.name */
    const char *scope; /* interned: its named namespaces, as in "outer::inner::" */
    Span span;
    GPtrArray *template_parameters, *parameters; /* Parameter */
} Signature;
