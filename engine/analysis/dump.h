/* What the analyses make of a kernel, as text: for those who work on them, and for their tests. */
#pragma once

#include "engine/source/tree.h"

/* A line for each loop and each access to memory, and one for each pair of accesses that may meet.
 * The caller frees it. */
char *analysis_dump(const Kernel *kernel);
