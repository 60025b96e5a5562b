/* Reading the user's files, which may be of any size. */
#pragma once

#include <glib.h>

/* The contents of a file or a pipe, with no NUL after them. More than `limit` bytes are an error,
 * which calls that the limit for `what`: "a log". */
GBytes *file_read(const char *path, gsize limit, const char *what, GError **error);
