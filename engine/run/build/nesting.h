/* Kernels that launch kernels, which nvcc builds only with relocatable device code. */
#pragma once

#include <stdbool.h>

#include "engine/model/sources.h"

/* Whether a launch stands in the body of a device function in one of the translation units. */
bool nesting_is_used(const Sources *sources);
