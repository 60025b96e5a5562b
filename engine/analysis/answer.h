/* What the analyses can say. A caller that acts on ANSWER_NO or ANSWER_YES must treat
 * ANSWER_UNKNOWN as the other one. */
#pragma once

#include "engine/model/hazard.h"

typedef enum {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES,
} Answer;

/* Two threads that show an ANSWER_YES. */
typedef struct {
    ThreadId threads[2];
    gint64 offset; /* in bytes, of the element that they meet on; negative if it depends on data */
} Witness;
