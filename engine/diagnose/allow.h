/* Comments of the form `// unrace: allow VAR reason`. */
#pragma once

#include "engine/diagnose/race.h"
#include "engine/model/outcome.h"
#include "engine/source/program.h"

/* The reason given for accepting this race, or NULL. The comment stands in the kernel, in a
 * function that holds one of the accesses, or at the variable's declaration; or on the comment
 * lines just above one of those. */
char *allow_reason(const Program *program, const Race *race);
/* Likewise, by a comment that is not among the Spans of `spent`. */
char *allow_other_reason(const Program *program, const Race *race, const GArray *spent);

/* The reason given for accepting this bad access, or this read of unset memory; or NULL. The
 * comment stands on the statement's lines or just above them, and its Span is added to `spent`. */
char *allow_fault_reason(const Program *program, const Fault *fault, GArray *spent);
/* The name by which a comment could accept the fault; or NULL. */
const char *allow_fault_variable(const Program *program, const Fault *fault);
