/* What the barrier and stage strategies share: from plans to Candidates. */
#pragma once

#include "engine/repair/edit/rewrite.h"
#include "engine/repair/strategy.h"

/* The edit that a beginner would make instead. */
typedef void (*NaiveEdit)(Rewrite *rewrite, const Race *race);

/* `idle` is the refusal for a race that needs order, but not of this strategy's kind. */
void order_propose(const RepairRequest *request, Strategy strategy, const char *idle,
                   NaiveEdit naive, GPtrArray *candidates);
