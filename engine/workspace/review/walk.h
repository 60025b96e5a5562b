/* The commands that walk through a review's races. */
#pragma once

#include "engine/workspace/commands/invocation.h"

/* The rest of `check`: checks the other programs, and goes to a race that awaits a decision.
 * `failure` is why the current program could not be checked, or NULL. */
bool walk_begin(const Invocation *call, const GError *failure, GError **error);
/* `accept` with no number, and `auto`. */
bool walk_accept(const Invocation *call, GError **error);
bool walk_accept_all(const Invocation *call, GError **error);

bool run_skip(const Invocation *call, GError **error);
bool run_allow(const Invocation *call, GError **error);
bool run_note(const Invocation *call, GError **error);
bool run_program(const Invocation *call, GError **error);
