/* What each thread copies, and the parts of each copy. */
#pragma once

#include "engine/repair/cache/plan/draft.h"

bool copies_find(Draft *draft);
