/* printf in device code. */
#pragma once

#include "engine/sim/known.h"
#include "engine/sim/ops/caller.h"

/* The string at a generic address, as far as there is memory. The caller frees it. */
char *print_read_string(Warp *warp, unsigned lane, uint64_t address);
/* Appends what printf would print. `arguments` is the address of their values, each aligned to its
 * size. Returns how many it took, and adds to `doubt` what is unknown of them. */
unsigned print_format(GString *text, const Caller *caller, const char *format, uint64_t arguments,
                      Doubt *doubt);
