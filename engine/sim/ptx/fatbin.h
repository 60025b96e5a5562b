/* Fat binaries, in which nvcc puts a unit's device code for each architecture. */
#pragma once

#include <glib.h>

#include "engine/sim/ptx/fat_layout.h"

/* Adds the text of the PTX that a GPU of the wanted architecture would take, if there is any. */
void fatbin_add_text(GPtrArray *texts, const FatHeader *header);
/* Likewise for each fat binary in the bytes of a program or a library. */
void fatbin_find_texts(GPtrArray *texts, const char *bytes, size_t size);
