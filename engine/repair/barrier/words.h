/* What the ordering strategies say: to the user, and in the comments that they leave. */
#pragma once

#include "engine/repair/barrier/plan.h"

/* Why there is no repair. `detail` says why staging fails, or is NULL. */
char *words_obstacle(const Constraint *constraint, const char *detail);
char *words_divergence(const Constraint *constraint);
char *words_divergent_barrier(const Node *barrier);
char *words_already_ordered(const Collision *collision);
char *words_rivals(const Race *race);

/* The barrier as a statement, in the kernel's own idiom. */
char *words_barrier(const InsertionPoint *point);
/* What it waits for; NULL if it only replaces one that was there. */
char *words_comment(const Ordering *ordering, const InsertionPoint *point);

/* For the Candidate. */
char *words_summary(const Ordering *ordering);
char *words_reason(const Ordering *ordering);
char *words_cost(const Ordering *ordering);
