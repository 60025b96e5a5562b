/* Which programs a change touches, where the user names none. */
#pragma once

#include "engine/model/settings.h"
#include "engine/run/git.h"

/* For each program, the paths of its translation units as a NULL-terminated list. Changed device
 * code that no program uses is a program of its own, at the end, so that it is not passed over. */
GPtrArray *programs_of_change(const GitChange *change, const Settings *settings);

/* Of these SourceFiles, those that have no main(), by the interned names of their functions. */
GHashTable *programs_archive(const GPtrArray *files);
/* The program with those of the archive as further units that define what it declares and calls. */
Sources *programs_link(const Sources *program, GHashTable *archive, const Settings *settings);
/* The program with the headers that it may include. */
Sources *programs_with_headers(const Sources *program, const Settings *settings);
bool programs_has_main(const SourceFile *file);
/* Whether the name ends as that of a translation unit does. */
bool programs_is_unit_name(const char *path);
