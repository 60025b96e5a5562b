/* What the runs of a repaired version have to say against its repairs. Each objection is a sentence
 * that the caller frees, or NULL if there is none. Private to this folder. */
#pragma once

#include "engine/verify/agenda.h"

/* Against one step, from the version that it and others made: it must leave fewer collisions on its
 * variable, and bring into its kernel no fault, nor a race on a variable that it adds. */
char *judge_step(const Step *step, const Examination *after);
/* Against the program as a whole: a fault, a failed check or exit status, or no verdict. */
char *judge_program(const Examination *after);
/* Against a step whose kernel ends up with a race that the user's program did not show. */
char *judge_new_races(const Step *step, const Examination *before, const Examination *after);
/* Against a step that stands in the final version: its kernel never ran, still has a divergent
 * barrier, or fails an assert that open races do not excuse. */
char *judge_standing(const Step *step, const Examination *after);

/* Whether the version has a race that counts, on the target's variable; on any, if it is NULL. */
bool judge_is_racy(const Examination *version, const Target *target);
