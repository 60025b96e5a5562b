/* The user's folders, re-created under a scratch folder. nvcc hands every path, and its resolved
 * form, to a shell; so in a mirror each character that is not plain is spelled "@XX", and the real
 * name is a link to that for #include to follow. The spelling is reversible, so a path in any
 * report, from any machine, maps back without a table. Paths given here are absolute. */
#pragma once

#include "engine/model/outcome.h"

/* Where `path` lies in the mirror under `root`. */
char *mirror_path(const char *root, const char *path);
/* Whether the path lies in some mirror. */
bool mirror_holds(const char *path);
/* Makes the folder and those above it, and returns its mirror_path(). */
char *mirror_add_folder(const char *root, const char *folder);
bool mirror_add_file(const char *root, const char *path, const char *text, gsize length,
                     GError **error);
/* Makes `path` a link to the mirror's `target`. */
void mirror_add_link(const char *root, const char *path, const char *target);

/* Fills `copy` with links to the entries of `folder` that it lacks. They lead into the user's own
 * tree, so nothing may be added to the mirror afterwards. */
void mirror_link_entries(const char *folder, const char *copy);

/* Turns mirrored paths back into the user's. */
void mirror_restore(GString *text);
void mirror_restore_outcome(Outcome *outcome);
