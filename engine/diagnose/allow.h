/* Comments of the form `// unrace: allow VAR reason`. Private to this folder. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/source/program.h"

/* The reason given for accepting this race, or NULL. The comment stands in the kernel, in a
 * function that holds one of the accesses, or at the variable's declaration; or on the comment
 * lines just above one of those. */
char *allow_reason(const Program *program, const Race *race);
