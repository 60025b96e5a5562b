/* Finds a type's Layout by its name. */
#pragma once

#include "engine/source/program.h"

/* Of a type that the program's kernels use, as clang or a demangler spells it; or NULL. */
const Layout *layout_find(const Program *program, const char *name, unsigned size);
