/* Only the last identifier of a name is wanted, so neither form needs to be understood in full. */
#include "engine/run/names.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char *intern_part(const char *start, gsize length)
{
    g_autofree char *part = g_strndup(start, length);
    return length > 0 ? g_intern_string(part) : NULL;
}

/* "_Z", then one identifier after its length, or "N" and several of them. */
static const char *from_mangled(const char *at)
{
    const bool nested = *at == 'N';
    const char *last = NULL;
    for (at += strspn(at, "NKL"); g_ascii_isdigit(*at); at += strspn(at, "L")) {
        char *start = NULL;
        const gsize length = strtoul(at, &start, 10);
        if (strnlen(start, length) < length)
            break;
        last = intern_part(start, length);
        at = start + length;
        if (!nested)
            break;
    }
    return last;
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0;
}

/* The last identifier outside brackets, before the parameters. */
static const char *from_signature(const char *name)
{
    const char *start = name, *end = name;
    int depth = 0;
    for (const char *at = name; *at != '\0'; at++) {
        if (depth == 0 && *at == '(' && at > name && at[-1] != ' ' && at[-1] != ':')
            break;
        depth +=
            (*at == '<' || *at == '(' || *at == '[') - (*at == '>' || *at == ')' || *at == ']');
        if (depth == 0 && is_name_byte(*at)) {
            start = at == end ? start : at;
            end = at + 1;
        }
    }
    return intern_part(start, end - start);
}

const char *names_plain(const char *name)
{
    const char *mangled = strstr(name, "_Z");
    if (mangled != NULL && (mangled == name || g_str_has_prefix(name, "__nv_static_")))
        return from_mangled(mangled + 2);
    return from_signature(name);
}
