/* PTX as tokens, and its constant expressions. A lexer is a plain value: copy it to look ahead, or
 * to come back to a function's body later. It never fails; a stray byte is a token of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TOKEN_END,
    TOKEN_WORD,      /* a name, or an opcode with its modifiers: %tid.x, ld.param.u32 */
    TOKEN_DIRECTIVE, /* .reg */
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its quotes */
    TOKEN_MARK,   /* punctuation */
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; /* of the current token, within a text that ends with NUL */
    size_t length;
} Lexer;

typedef struct {
    enum {
        NUMBER_INTEGER,
        NUMBER_F32,
        NUMBER_F64
    } kind;
    uint64_t bits;
} Number;

Lexer lexer_start(const char *text);
void lexer_next(Lexer *lexer);
bool lexer_is(const Lexer *lexer, const char *text);
/* Steps over the current token if it is `text`. */
bool lexer_accept(Lexer *lexer, const char *text);
/* Steps over the current token and returns a copy, which the caller frees. */
char *lexer_take(Lexer *lexer);
/* Steps over everything up to and including the next ";". */
void lexer_skip_statement(Lexer *lexer);
/* At a "{", steps past its "}". */
void lexer_skip_braces(Lexer *lexer);

/* Reads a constant expression; false if there is none. */
bool lexer_constant(Lexer *lexer, Number *number);
/* Reads one integer literal; 0 if there is none. */
uint64_t lexer_integer(Lexer *lexer);
/* The bits of a constant that is used as a floating-point value of `size` bytes. */
uint64_t number_as_real(Number number, unsigned size);
