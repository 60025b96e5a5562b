/* The state of decoding one function, private to the files that do it: decode.c reads declarations
 * and keeps the scopes, statement.c reads instructions, and peephole.c and layout.c finish the
 * code. */
#pragma once

#include "engine/sim/ptx/module.h"

/* Names that PTX cannot spell. */
#define DEPOT_NAME "[depot"
#define ARENA_NAME "[arena"

typedef enum {
    NAME_REGISTER, /* `value` is its number */
    NAME_FAMILY,   /* %r<12>; `value` is how many */
    NAME_FRAME,    /* a parameter or local variable; `value` is its first row */
    NAME_VARIABLE,
    NAME_LABEL, /* `value` is the index of its instruction */
} NameKind;

typedef struct {
    NameKind kind;
    size_t value, size;
    Variable *variable;
    bool is_predicate;
} Name;

/* The instructions that mention a register. */
typedef struct {
    size_t first, last;
    bool starts_written; /* the first of them sets it */
} Lifetime;

typedef struct {
    Function *function;
    Lexer lexer;
    GArray *code;         /* Instruction */
    GArray *lifetimes;    /* Lifetime, by register number */
    GArray *constants;    /* uint64_t */
    GHashTable *rows;     /* constant -> its index + 1 */
    GPtrArray *scopes;    /* innermost last */
    unsigned free_row;    /* the first that no variable in scope has */
    GHashTable *places;   /* Location, each once */
    GHashTable *latest;   /* file, line and column -> the last Location there */
    const Location *here; /* from the last .loc */
    size_t last_label;    /* where the latest label points */
} Decoder;

/* What the name means in the innermost scope that has it; NULL if it is not the function's own. */
const Name *decoder_find(Decoder *decoder, const char *text);
/* A register that no name refers to. */
Operand decoder_new_register(Decoder *decoder);
Operand decoder_constant(Decoder *decoder, uint64_t value);
/* Notes that the last instruction jumps to this label, which may come later. Takes the text. */
void decoder_aim(Decoder *decoder, char *label);
/* Makes the instruction one that stops the program, because of "`what` `name`". */
void decoder_refuse(Decoder *decoder, Instruction *instruction, const char *what, const char *name);

/* Reads one instruction, up to and including its ";". */
void statement_read(Decoder *decoder);
/* Appends an instruction of a form that has no operands. */
void statement_emit_bare(Decoder *decoder, const char *opcode);
/* Appends one that sets this row of the frame to zero. */
void statement_emit_clear(Decoder *decoder, unsigned row);

/* Joins pairs of instructions. */
void peephole_fuse(Decoder *decoder);
/* Gives the registers rows, and the function its code and constants. */
void layout_finish(Decoder *decoder);
