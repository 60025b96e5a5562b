/* The unified diff of two versions, by `diff -u`. It spans files, and applies with `git apply` and
 * `patch -p1` in the current folder; or, if a changed file lies outside that, in the nearest
 * folder that holds all the changed files. */
#pragma once

#include "engine/model/sources.h"

/* The files' own bytes, in any encoding; "" if nothing differs. A file that only `after` holds is
 * compared with the one on disk. */
char *diff_sources(const Sources *before, const Sources *after, GError **error);
/* With git's own headers, and paths from the repository's root, unless a file lies outside it. */
char *diff_for_git(const char *root, const Sources *before, const Sources *after, GError **error);
