/* Why a plan cannot order a race. The caller frees the text. */
#pragma once

#include "engine/repair/barrier/constraint.h"

/* Of a constraint that no point closes. `detail` says why staging fails, or is NULL. */
char *refusal_of_constraint(const Constraint *constraint, const char *detail);
char *refusal_of_divergence(const Constraint *constraint);
/* Of a collision that has no constraints. */
char *refusal_of_collision(const Collision *collision);
