/* What the integers of host code come to, if every size that it is given from outside is the same.
 * It reads plain arithmetic and ignores the control flow, so it only serves for guesses. */
#pragma once

#include "engine/run/launch/outline.h"

typedef struct {
    const Outline *outline;
    gint64 size;
    GPtrArray *counts; /* the inputs, as Estimate.input, that are 2 instead */
} Estimator;

typedef struct {
    gint64 value;
    const char *input; /* interned: if it is just one value from outside, its text; else NULL */
} Estimate;

enum {
    ESTIMATE_AXES = 3
};

/* `expression` is a part of `code`, whose earlier declarations it may use. */
Estimate estimate_integer(const Estimator *estimator, Tokens code, Tokens expression);
/* Of a dim3, or of an integer that stands for one. */
void estimate_shape(const Estimator *estimator, Tokens code, Tokens expression,
                    Estimate axes[ESTIMATE_AXES]);
/* False if the place is under a numbered case that its switch does not take. */
bool estimate_is_in_case(const Estimator *estimator, Tokens code, const Token *place);
