/* Writes barriers into the code, reshaping the branches and loops that would make them diverge. */
#pragma once

#include "engine/repair/barrier/hoist.h"
#include "engine/repair/barrier/insertion_point.h"

/* Declares ahead what the points' reshaping needs. Call it before writing anything. */
void split_prepare(const GArray *points, const GArray *lifts, Rewrite *rewrite, Hoist *hoist);
/* Writes lines[i] at points[i]. The points are in source order. */
void split_write(const GArray *points, const GPtrArray *lines, Rewrite *rewrite,
                 const Hoist *hoist);
