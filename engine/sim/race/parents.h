/* Races between a grid and those that it launches. */
#pragma once

#include "engine/sim/race/marks.h"

/* Notes that the grid has touched the page of footprints at this address. */
void marks_note_page(Shadow *shadow, uint64_t address);
/* When a parent has ended: those of its marks that a child could race with; NULL if none. */
GHashTable *marks_keep_unordered(const Grid *parent);
/* One of those that an access of this sort, within the child that runs, races with; or NULL. */
const Mark *marks_racing_with_child(const Grid *parent, Sort sort, uint64_t address, unsigned size);
