/* What the user may have meant by a name that does not exist. */
#pragma once

#include <glib.h>

/* The one of `names` that a slip or two turn into `word`; NULL if none is so close. */
const char *spelling_nearest(const char *word, const GPtrArray *names);
