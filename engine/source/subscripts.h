/* An access traced back, through references and pointer arithmetic, to one Linear for each
 * dimension. Private to this folder. */
#pragma once

#include "engine/source/linear.h"

enum {
    MOST_DIMENSIONS = 5,
    SHORTEST_ROW = 8, /* elements; a smaller distance is taken to stay within one */
};

typedef struct {
    unsigned count;
    Linear index[MOST_DIMENSIONS];
    unsigned stride[MOST_DIMENSIONS]; /* bytes */
    bool lost;                        /* nothing is known of it */
} Subscripts;

/* `width` is as for linear_of(). */
Subscripts subscripts_of(const Access *access, unsigned width);
/* How many of the first dimensions have one shape in both. */
unsigned subscripts_comparable(const Subscripts *a, const Subscripts *b);
