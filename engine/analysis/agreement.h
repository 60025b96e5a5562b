/* Whether threads that store to one element store the same. Thread-safe. */
#pragma once

#include "engine/source/tree.h"

/* Whether that is proved of any two threads that meet in these plain stores, in any launch.
 * `in_block`: only threads of one block can meet. */
bool agreement_is_proved(const Access *first, const Access *second, bool in_block);
/* The axes of threadIdx, as bits from x up, that the kernel reads, and on which it depends neither
 * whether the store is made, nor where, nor of what. */
unsigned agreement_idle_axes(const Access *write);
