/* Gives each part its form and its first value. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

bool forms_choose(Draft *draft);
/* Whether the write-back needs a barrier after it that the code does not have. */
bool forms_need_closing(const Draft *draft);
/* Whether it holds any barrier, so that the whole block must come to it. */
bool forms_have_barrier(const Draft *draft);
/* The type that the toolkit's atomic for the family must take the part as; NULL if there is none.
 * FAMILY_OTHER stands for an exchange. */
const char *forms_atomic_type(const Draft *draft, const Part *part, Family family);
