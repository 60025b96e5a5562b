/* What can be told of one C++ declaration from its tokens alone, whose types may be unknown. */
#pragma once

#include "engine/run/launch/macros.h"

/* How a name is used, each a stronger claim on it than the one before. */
typedef enum {
    USE_NONE,
    USE_DEVICE,    /* in device code, which can name nothing that exists only on the host */
    USE_HOST,      /* in other code */
    USE_HOST_CALL, /* there, and as a function would be */
} Use;

typedef enum {
    DECLARATION_OTHER,
    DECLARATION_FUNCTION,
    DECLARATION_OPERATOR,
    DECLARATION_CLASS, /* or an enum */
    DECLARATION_USING_NAMESPACE,
    DECLARATION_ASSERTION,
} DeclarationKind;

typedef struct {
    DeclarationKind kind;
    Tokens tokens;
    GPtrArray *names;  /* interned: all that it may declare; of a member, its class too */
    Tokens parameters; /* of a function, with their brackets */
    Tokens body;       /* of a class or a function, with its braces; else empty */
    Use needed_from;   /* the weakest use of a name that can mean this declaration */
    bool is_kernel, is_device_only, is_specialisation, is_virtual;
    unsigned required_arguments; /* of a template: those with no default */
} Declaration;

/* The end of the declaration that starts the tokens. */
const Token *declaration_end(const Macros *macros, Tokens tokens);
/* It points into the tokens. */
Declaration *declaration_read(const Macros *macros, Tokens tokens);
void declaration_free(Declaration *declaration);
