/* Judges the repairs of a finished pass as a set. Private to this part. */
#pragma once

#include "engine/verify/search/worklist.h"

typedef struct {
    Examiner *examiner;
    Worklist *worklist;
    const Examination *before; /* the user's program, as it runs here */
    const Examination *after;  /* with all of the worklist's steps */
    Job *job;
    const Outcome *optimised; /* of `after`, once it has been run */
} Review;

/* Vetoes the steps that the runs of `after` speak against, and returns whether there were any. */
bool review_pass(const Review *review);
