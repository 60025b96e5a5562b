/* The C++ library demangles; the plain name is then the last identifier outside brackets. */
#include "engine/model/names.h"

#include <glib.h>
#include <stdbool.h>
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

/* After a function's parameters only "::" leads on, to something that is declared inside it. */
static const char *last_identifier(const char *text)
{
    const char *last = "";
    unsigned depth = 0;
    bool is_past_parameters = false;
    for (const char *at = text; *at; at += MAX(identifier_length(at), 1)) {
        if (strchr("<([{", *at)) {
            is_past_parameters |= depth == 0 && *at == '(' && at > text && !strchr(" :", at[-1]);
            depth++;
        } else if (strchr(">)]}", *at)) {
            depth -= depth > 0;
        } else if (depth == 0 && identifier_length(at) > 0 &&
                   (!is_past_parameters || at[-1] == ':')) {
            last = at;
        }
    }
    g_autofree char *identifier = g_strndup(last, identifier_length(last));
    return *identifier ? g_intern_string(identifier) : NULL;
}

char *names_demangled(const char *name)
{
    name = without_unit(name);
    char *full = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    char *copy = g_strdup(full ? full : name);
    free(full);
    return copy;
}

const char *names_plain(const char *name)
{
    if (!name)
        return NULL;
    g_autofree char *full = names_demangled(name);
    return last_identifier(full);
}
