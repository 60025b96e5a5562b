/* The files that a version needs in order to build, found without waiting for a parser: those that
 * it holds, and whatever their #include lines could name outside the system's headers. */
#pragma once

#include "engine/run/build/flags.h"

typedef struct {
    Sources *files;
    /* Interned paths: as an #include spells it -> the file behind the symbolic links. */
    GHashTable *links;
} Includes;

Includes *includes_find(const Sources *sources, const Flags *flags);
void includes_free(Includes *includes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Includes, includes_free)

/* Whether the folder is the toolkit's or the system's, and so is never copied. */
bool includes_is_system(const char *folder);
/* The -I options under which headers of these names would be found within the current folder; ""
 * if none would. The caller frees it. */
char *includes_options_for(char **names);
