/* One use of `write`: which files it changes and what they held, so that it can be taken back. */
#pragma once

#include <stdbool.h>

#include "engine/model/sources.h"

typedef struct Writing Writing;

/* Replaces the files of `before` by those of `after`. */
Writing *writing_in_place(const Sources *before, const Sources *after);
/* Saves `after` elsewhere. If `path` is a folder, the files that differ from `before` go under it;
 * otherwise it names the copy of the one file that may differ. */
Writing *writing_to(const char *path, const Sources *before, const Sources *after, GError **error);
void writing_free(Writing *writing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writing, writing_free)

/* The paths that it writes, for people; with `existing`, those alone that it overwrites. NULL if
 * there is none. */
char *writing_names(const Writing *writing, bool existing);

/* Both refuse to touch a file that someone else has changed in the meantime. */
bool writing_apply(const Writing *writing, GError **error);
bool writing_revert(const Writing *writing, GError **error);
