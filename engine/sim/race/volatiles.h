/* Tells a volatile read that synchronises from one that only reads data, which races as any other.
 */
#pragma once

#include "engine/sim/calls.h"

/* Whether what the load gives, when it is reached by these calls, is the guess of a
 * compare-and-swap, or a flag: a loop waits for it, or it decides that a fence comes next. */
bool volatile_load_synchronises(Calls *calls, const Context *context, const Instruction *load);
