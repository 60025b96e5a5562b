/* Writes the user's files. A file is replaced in one step, so a kill or a full disk leaves the old
 * one whole; it keeps its mode, owner and access list, and a symbolic link to it stays a link. */
#pragma once

#include "engine/model/sources.h"

/* Writes every file of `after` that differs from `before`, all or none. Refuses if one of them on
 * disk is no longer as in `before`. */
bool save_sources(const Sources *before, const Sources *after, GError **error);
/* Creates or replaces one file. A device or a pipe, such as /dev/stdout, is simply written to. */
bool save_file(const char *path, const char *text, gsize length, GError **error);
