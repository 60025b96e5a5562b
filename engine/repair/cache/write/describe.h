/* What the user is told about a draft. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* What goes back for the leader and its followers: "the largest offer". */
const char *describe_outcome(const Draft *draft, const Part *leader);
/* The names of the copied variables: "best and site". */
const char *describe_names(const Draft *draft);
/* Appends a candidate that has the draft's summary, reason, cost, region and companions. */
Candidate *describe_candidate(const Draft *draft, GPtrArray *candidates);
/* Adds the answers that the user is likeliest to give. */
void describe_answers(const Draft *draft, Candidate *candidate);
