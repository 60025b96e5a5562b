/* What some code needs of the user's files. It goes by names, so all the overloads and
 * specialisations of one stay together. */
#pragma once

#include "engine/run/launch/outline.h"

typedef struct Slice Slice;

/* The outline must outlive it. */
Slice *slice_new(const Outline *outline);
void slice_free(Slice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_free)

/* Adds all that the interned name may mean, used so, and all that that needs. */
void slice_add(Slice *slice, const char *name, Use use);

bool slice_keeps(const Slice *slice, const Item *item);
bool slice_uses(const Slice *slice, const char *name);
/* The tokens of all that is kept, macros expanded, as tokens_join() gives them. */
char *slice_code(const Slice *slice);
/* The file with spaces for all that is not kept, so that the rest keeps its lines and columns. */
GString *slice_text(const Slice *slice, const OutlineFile *file);
