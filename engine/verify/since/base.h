/* A program as it was in a change's base. It is a version like any other, at the same paths, so
 * the user's flags and commands hold for it, and nothing is checked out. */
#pragma once

#include "engine/model/settings.h"
#include "engine/run/git.h"

/* The base's version of the examined sources; NULL if the base has no such program. */
Sources *base_sources(const GitChange *change, const Sources *now, const Settings *settings);
/* Of the files that such a version turned out to use, one that is not as in the base; or NULL. */
const char *base_intruder(const GitChange *change, const Sources *base, const Sources *used);
/* The file's text in the base, under whichever name; "" for a new one, and NULL if unchanged. */
const char *base_text(const GitChange *change, const SourceFile *file);
