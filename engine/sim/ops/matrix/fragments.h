/* Matrices that a warp holds in its registers, and their products.
 *
 * A matrix is cut into tiles of eight rows. Four lanes share a row of a tile, each with a run of
 * elements: a register's worth in a factor, and two in a sum. Of A x B, B is kept transposed. */
#pragma once

#include "engine/sim/known.h"
#include "engine/sim/state.h"

enum {
    MAX_MATRIX = 256 * 32 /* elements */
};

typedef enum {
    PART_A,   /* its tiles go down sixteen rows, then across */
    PART_B,   /* they go across first */
    PART_SUM, /* like A */
} Part;

typedef struct {
    Part part;
    Type type;
    unsigned rows, columns;
    bool is_transposed; /* the registers hold the transpose, cut up in that way */
} Fragment;

typedef struct {
    unsigned row, column;
} Cell;

typedef struct {
    unsigned rows, columns;
    bool has_doubts;
    double values[MAX_MATRIX];
    Origin origins[MAX_MATRIX]; /* ORIGIN_NONE where the value is known */
} Matrix;

unsigned element_bits(Type type);
static inline unsigned elements_per_register(Type type)
{
    return MAX(32 / element_bits(type), 1);
}

/* Whether so many registers hold all of it, once or several times over. */
bool fragment_fits(const Fragment *fragment, unsigned registers);
/* Which of the matrix's elements a lane has as its own of this number. */
Cell fragment_cell(const Fragment *fragment, unsigned lane, unsigned element);

void matrix_start(Matrix *matrix, unsigned rows, unsigned columns);
void matrix_set(Matrix *matrix, Cell cell, Type type, uint64_t bits, Doubt doubt);
/* From and to a group of the instruction's operands. What is known becomes `otherwise` there. */
void matrix_read(Matrix *matrix, const Fragment *fragment, const Warp *warp,
                 const Instruction *instruction, unsigned group);
void matrix_write(const Matrix *matrix, const Fragment *fragment, Warp *warp,
                  const Instruction *instruction, unsigned group, Origin otherwise);
/* Adds `sign` times the product of `a` and the transpose of `b`. */
void matrix_multiply(Matrix *sum, const Matrix *a, const Matrix *b, double sign);
