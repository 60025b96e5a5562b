/* A requirement as the user typed it, before the compiler has seen it. */
#pragma once

#include "engine/workspace/snapshot.h"

/* The expression alone, whether it was typed bare or as `(EXPR)` or `assert(EXPR);`. */
char *requirement_unwrap(const char *typed);
/* The race that it is meant for: the selected one, unless it mentions only another's variable.
 * Fails if that name is ambiguous. */
const Resolution *requirement_race(const Snapshot *snapshot, const char *expression,
                                   GError **error);
/* The expression with `kernel::VAR` written as the kernel's own code would write it. */
char *requirement_unqualify(const char *expression, const Finding *finding);
/* plan_check_requirement(), whose error also says what may have been meant. */
bool requirement_check(const Snapshot *snapshot, const Finding *finding, const char *expression,
                       GError **error);
