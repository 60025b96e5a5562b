/* The repairs of host code. Each appends its Candidates, if the race is of its kind. */
#pragma once

#include "engine/repair/strategy.h"

/* Puts work on the right stream, or adds an event or a wait. */
void waits_propose(const RepairRequest *request, GPtrArray *candidates);

/* These two are readings, so they return the question to ask, as new text; or NULL. */
/* Gives a kernel that works in place a copy to read from. */
char *copy_propose(const Race *race, GPtrArray *candidates);
/* Ends the kernel where the whole grid must wait, and goes on in a second one. */
char *halves_propose(const Race *race, GPtrArray *candidates);
