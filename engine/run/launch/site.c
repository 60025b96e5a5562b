#include "engine/run/launch/site.h"

#include <glob.h>
#include <string.h>

#include "engine/model/each.h"

static void site_clear(LaunchSite *site)
{
    g_array_unref(site->template_arguments);
    g_array_unref(site->configuration);
    g_array_unref(site->arguments);
}

static bool is_triple(Tokens code, const Token *at, char angle)
{
    return *tokens_peek(code, at, 0) == angle && *tokens_peek(code, at, 1) == angle &&
           *tokens_peek(code, at, 2) == angle;
}

static void add_site(GArray *sites, Tokens code, const Token *name)
{
    const Token *opener = name + 1;
    if (*tokens_peek(code, opener, 0) == '<' && !is_triple(code, opener, '<'))
        opener = tokens_skip_angles(code, opener);
    if (!is_triple(code, opener, '<'))
        return;
    const Token *closer = opener + 3;
    while (closer < code.end &&
           !(is_triple(code, closer, '>') && *tokens_peek(code, closer, 3) == '('))
        closer = tokens_skip(code, closer);
    if (closer == code.end)
        return;
    const LaunchSite site = {code, name, tokens_split((Tokens){name + 1, opener}),
                             tokens_split((Tokens){opener + 2, closer + 1}),
                             tokens_split((Tokens){closer + 3, tokens_skip(code, closer + 3)})};
    g_array_append_val(sites, site);
    if (site.configuration->len < 2)
        g_array_set_size(sites, sites->len - 1);
}

GArray *sites_find(const Outline *outline, const char *kernel)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(LaunchSite));
    g_array_set_clear_func(sites, (GDestroyNotify)site_clear);
    FOR_EACH (const OutlineFile, file, outline->files)
        FOR_EACH (const Item, item, file->items) {
            const Tokens code = tokens_of(item->expanded);
            FOR_EACH_TOKEN (token, code)
                if (token->text == kernel)
                    add_site(sites, code, token);
        }
    return sites;
}

static Outline *outline_if_launching(const char *path, const Flags *flags, const char *kernel)
{
    g_autoptr(Sources) sources = sources_load((const char *[]){path, NULL}, NULL);
    if (sources == NULL || strstr(sources_file(sources, 0)->text, kernel) == NULL)
        return NULL;
    g_autoptr(Outline) outline = outline_new(sources, flags);
    g_autoptr(GArray) sites = sites_find(outline, kernel);
    return sites->len > 0 ? g_steal_pointer(&outline) : NULL;
}

Outline *sites_outline_nearby(const char *path, const Flags *flags, const char *kernel)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *escaped = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_strconcat(escaped, "/{.,..}/*.cu", NULL);
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    Outline *outline = NULL;
    for (gsize index = 0; outline == NULL && index < found.gl_pathc; index++)
        outline = outline_if_launching(found.gl_pathv[index], flags, kernel);
    globfree(&found);
    return outline;
}
