/* C++ text as tokens and directives, without the preprocessor: every branch of an #if is there.
 * Slicing must not depend on one compiler pass, nor on headers that are absent. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *text;    /* interned; a quote alone for any literal in quotes */
    unsigned start, end; /* in its file */
    int depth;           /* how many brackets are around it */
} Token;

/* Some tokens in a row. */
typedef struct {
    const Token *first, *end;
} Tokens;

typedef struct {
    const char *name; /* interned: "ifdef" */
    unsigned start, end;
    GArray *tokens; /* Token: those after the name */
} Directive;

typedef struct {
    GArray *tokens;     /* Token: those outside directives and `#if 0` */
    GArray *directives; /* Directive */
    bool is_balanced;
} Lexed;

Lexed *lexed_new(const char *text);
void lexed_free(Lexed *lexed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lexed, lexed_free)

/* Sets the depths of Tokens that were put together, and returns whether their brackets balance. */
bool tokens_nest(GArray *tokens);
Tokens tokens_of(const GArray *tokens);
/* The text of the token `offset` places from `at`; "" outside the tokens. */
const char *tokens_peek(Tokens tokens, const Token *at, int offset);
/* Past the token, and past its partner if it opens a bracket. */
const Token *tokens_skip(Tokens tokens, const Token *at);
/* Past the '>' that closes the '<' at `at`; or to the end. */
const Token *tokens_skip_angles(Tokens tokens, const Token *at);
/* Tokens: what lies between the first token and the last, split at its commas outside brackets. */
GArray *tokens_split(Tokens bracketed);
/* With a space after each. The caller frees it. */
char *tokens_join(Tokens tokens);

bool word_is_name(const char *text);
/* Whether the text is one of the words of `list`, which spaces separate. */
bool word_is_in(const char *text, const char *list);

#define FOR_EACH_TOKEN(name, tokens)                                                               \
    for (const Token *name = (tokens).first; name < (tokens).end; name++)
