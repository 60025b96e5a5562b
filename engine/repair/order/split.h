/* Writes barriers into the code, reshaping the branches and loops that would make them diverge. */
#pragma once

#include "engine/repair/order/gap.h"
#include "engine/repair/order/hoist.h"

/* Declares ahead what the gaps' reshaping needs. Call it before writing anything. */
void split_prepare(const GArray *gaps, const GArray *lifts, Rewrite *rewrite, Hoist *hoist);
/* Writes lines[i] at gaps[i]. The gaps are in source order. */
void split_write(const GArray *gaps, const GPtrArray *lines, Rewrite *rewrite, const Hoist *hoist);
