/* Puts a race into words, in the names that its code uses. */
#pragma once

#include "engine/diagnose/race.h"

/* Fills in the finding's `what` and `why`. */
void describe_race(const Sources *sources, const Race *race);

/* The element at a byte offset: "tile[3][4]", "peak"; the plain name if the offset is negative. */
char *describe_element(const Race *race, gint64 offset);
/* The bits of one access as a value of a Finding's `element_type`: "-77", "0.25". */
char *describe_value(const char *element_type, guint64 bits, unsigned size);
/* "thread 3 of block 0", where the block is left out if `other` is in it too and `brief` is set. */
char *describe_thread(const Hazard *witness, ThreadId id, ThreadId other, bool brief);
/* "__shared__ int[32]", "int *" */
const char *describe_type(const Variable *variable);
