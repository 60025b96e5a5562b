/* The C++ library demangles; the plain name is then the last identifier outside brackets. */
#include "engine/sim/names.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

#define STATIC_PREFIX "__nv_static_"

/* With -rdc a static name follows STATIC_PREFIX, a length, "_", that many bytes, and "_". */
static const char *without_unit(const char *name)
{
    if (!g_str_has_prefix(name, STATIC_PREFIX))
        return name;
    char *end;
    const size_t skipped = strtoul(name + strlen(STATIC_PREFIX), &end, 10) + 2;
    return skipped < strlen(end) ? end + skipped : name;
}

static size_t identifier_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] == '$' ||
           at[length] & 0x80)
        length++;
    return length;
}

static char *last_identifier(const char *text)
{
    const char *last = text;
    int depth = 0;
    for (const char *at = text; *at; at += MAX(identifier_length(at), 1)) {
        depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
        if (depth == 0 && identifier_length(at) > 0 && !g_str_equal(at, "const"))
            last = at;
    }
    return g_strndup(last, identifier_length(last));
}

const char *name_plain(const char *mangled)
{
    if (!mangled)
        return "";
    const char *name = without_unit(mangled);
    char *full = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    g_autofree char *plain = full ? last_identifier(full) : g_strdup(name);
    free(full);
    return g_intern_string(plain);
}
