/* Puts an Ordering into words: for the user, and for the code. The caller frees the text. */
#pragma once

#include "engine/repair/barrier/plan.h"

/* The barrier as a statement, in the kernel's own idiom. */
char *describe_barrier(const InsertionPoint *point);
/* What it waits for; NULL if it only replaces one that was there. */
char *describe_wait(const InsertionPoint *point);
/* Fills in the candidate's summary, reason and cost. */
void describe_ordering(const Ordering *ordering, Candidate *candidate);
