/* An edit in a template changes all its instantiations. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

/* Fails unless the patch is right for the others too. */
bool instantiations_check(Draft *draft, const Patch *patch);
