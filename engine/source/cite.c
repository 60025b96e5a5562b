#include "engine/source/cite.h"

#include <string.h>

#include "engine/run/launch/launch.h"
#include "engine/source/program.h"

/* Takes `words` over. */
static const char *interned(char *words)
{
    const char *kept = g_intern_string(words);
    g_free(words);
    return kept;
}

bool cite_needs_files(const Sources *sources)
{
    unsigned count = 0;
    for (unsigned index = 0; index < sources_count(sources); index++)
        count += !g_str_has_suffix(sources_file(sources, index)->path, "/" LAUNCH_DRIVER);
    return count > 1;
}

static bool ends_another(const Sources *sources, const char *path, const char *end)
{
    for (unsigned index = 0; index < sources_count(sources); index++) {
        const char *other = sources_file(sources, index)->path;
        if (other != path && g_str_has_suffix(other, end))
            return true;
    }
    return false;
}

const char *cite_file(const Sources *sources, const char *path)
{
    const char *slash = strrchr(path, '/');
    while (slash != NULL && ends_another(sources, path, slash))
        slash = memrchr(path, '/', slash - path);
    return interned(g_strdelimit(g_strdup(slash != NULL ? slash + 1 : path), "\t\r\n", '?'));
}

/* A library's header is not among the sources, and is always named. */
static bool is_named(const Sources *sources, const char *path)
{
    return path != NULL && (cite_needs_files(sources) || sources_find(sources, path) == NULL);
}

const char *cite_line(const Sources *sources, const char *path, unsigned line)
{
    return interned(is_named(sources, path)
                        ? g_strdup_printf("%s:%u", cite_file(sources, path), line)
                        : g_strdup_printf("line %u", line));
}

const char *cite(const Node *node)
{
    return cite_line(node->kernel->program->sources, node->span.file, node->span.line);
}

const char *cite_opening(const Node *node)
{
    return is_named(node->kernel->program->sources, node->span.file)
               ? cite(node)
               : interned(g_strdup_printf("Line %u", node->span.line));
}

const char *cite_both(const Node *a, const Node *b)
{
    const Sources *sources = a->kernel->program->sources;
    if (cite(a) == cite(b))
        return cite(a);
    if (a->span.file == b->span.file && a->span.line > b->span.line)
        return cite_both(b, a);
    return interned(is_named(sources, a->span.file) || is_named(sources, b->span.file)
                        ? g_strdup_printf("%s and %s", cite(a), cite(b))
                        : g_strdup_printf("lines %u and %u", a->span.line, b->span.line));
}
