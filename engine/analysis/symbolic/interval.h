/* Interval arithmetic: the least and the greatest value that a term can have. Private to this part.
 */
#pragma once

#include <math.h>

#include "engine/source/tree.h"

/* Whole numbers that a double holds exactly, or infinities. */
typedef struct {
    double low, high;
} Interval;

#define INTERVAL_ALL ((Interval){-INFINITY, INFINITY})

Interval interval_between(double low, double high);
Interval interval_join(Interval a, Interval b);
/* `b` is ignored for OP_NOT. */
Interval interval_of(Operator op, Interval a, Interval b);
/* All that an integer of so many bytes can hold. */
Interval interval_of_type(unsigned size, bool is_signed);
/* After the bits that such an integer cannot hold are cut off. */
Interval interval_fitted(Interval value, unsigned size, bool is_signed);

static inline bool interval_is_finite(Interval interval)
{
    return isfinite(interval.low) && isfinite(interval.high);
}

static inline bool interval_holds(Interval outer, Interval inner)
{
    return interval_is_finite(inner) && outer.low <= inner.low && inner.high <= outer.high;
}
