/* Puts races and their repairs into words, in the manner of a compiler's diagnostics. These are
 * pure and fast: the screen may call them for each frame. */
#pragma once

#include "engine/verify/plan.h"
#include "engine/workspace/text.h"

/* A path as the user would write it: from the current folder if it is under it. Interned. */
const char *explain_path(const char *path);
/* A word or two: "open", "asks", "refused", "untested", "failing", "fixed", "allowed", "note". */
const char *explain_state(const Resolution *resolution);
Style explain_state_style(const Resolution *resolution);

/* "file:line:column: error: ...", the labelled source lines, what happened and why. */
void explain_finding(Text *text, const Examination *examination, const Finding *finding);
/* What becomes of the race: the repair, the question with its numbered suggestions, or the
 * refusal; and which offer won. */
void explain_resolution(Text *text, const Resolution *resolution);
/* Each strategy's candidate, with its verdict, reason and cost. */
void explain_candidates(Text *text, const Resolution *resolution);
/* All three: what the `explain` command says. */
void explain_race(Text *text, const Plan *plan, const Resolution *resolution);

/* Every finding, each under its cause; the faults; the verdict and what it covers. */
void explain_examination(Text *text, const Examination *examination);
/* The before/after table and its verdict. */
struct Comparison;
void explain_comparison(Text *text, const struct Comparison *comparison);
