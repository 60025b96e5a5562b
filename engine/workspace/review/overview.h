/* The whole of a review, in words. */
#pragma once

#include "engine/workspace/snapshot.h"

/* For each program a table of its races, new, old and gone, and what it leaves unchecked. */
void explain_review(Text *text, const Snapshot *top);
/* Of a race of the current program: its age, and the reviewer's note. */
void explain_standing(Text *text, const Snapshot *top, const Finding *finding);
/* "since main: 1 new, 2 old". The caller frees it. */
char *review_tally(const Snapshot *top);
/* Why the program may have more races than were found, or has no verdict; or NULL. */
const char *review_obstacle(const Snapshot *program);
