/* The user's macros. Which definition of one holds is not known, so an expansion has them all, one
 * after another: it names too much rather than too little. */
#pragma once

#include "engine/run/launch/tokens.h"

typedef struct Macros Macros;

Macros *macros_new(void);
void macros_free(Macros *macros);

/* Takes in the #defines. `lexed` must outlive the macros. */
void macros_add(Macros *macros, const Lexed *lexed);
/* The Directives that define the interned name; or NULL. */
const GPtrArray *macros_find(const Macros *macros, const char *name);
/* Tokens, without their depths. */
GArray *macros_expand(const Macros *macros, Tokens tokens);
/* If the token calls a macro, the end of that call; else the token. */
const Token *macros_skip_call(const Macros *macros, Tokens tokens, const Token *at);
