/* Puts a whole program into words: its faults, its verdict, what became of its races, and the
 * before/after table. explain.h does the same for one race. */
#pragma once

#include "engine/report/text.h"
#include "engine/verify/compare/comparison.h"
#include "engine/verify/plan.h"

/* The Findings in the order to tell them: each root cause, then the races that follow from it. */
GPtrArray *explain_order(const Examination *examination);
/* "2 races, 1 allowed", "no races" or "no verdict". */
char *explain_tally(const Examination *examination);
/* "assert(ok) failed in thread 3 of block 0, and 7 more times". */
char *explain_fault(const Fault *fault);
char *explain_allowed_fault(const AllowedFault *allowed);
/* Each fault as a diagnostic, with its line if `sources` has it. */
void explain_faults(Text *text, const Sources *sources, const GPtrArray *faults);
Style explain_verdict_style(Verdict verdict);
/* The verdict, and what it covers or what stood in its way. */
void explain_verdict(Text *text, const Examination *examination);
/* The report of `check`: every race with its candidates, the faults and the verdict. */
void explain_examination(Text *text, const Plan *plan);
/* "2 of 3 races repaired and verified; 1 refused." */
char *explain_plan(const Plan *plan);
/* Notes on what its resolutions do not tell: races that showed late, a run that still fails, and
 * memory that nothing watched. */
void explain_caveats(Text *text, const Plan *plan);
/* A message in the manner of a compiler's: its first line is prose, and the rest stay whole. */
void explain_error(Text *text, const char *message);
/* The before/after table and its verdict. */
void explain_comparison(Text *text, const Comparison *comparison);
