/* A mirrored path is ROOT/unrace-tree/ESCAPED-PATH. The fixed middle part is how one is recognised
 * in a compiler's or a program's output. */
#include "engine/run/build/mirror.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/model/sources.h"
#include "engine/run/execute/scratch.h"

#define TREE "/unrace-tree"

static bool is_kept(char byte)
{
    return g_ascii_isalnum(byte) || (byte != '\0' && strchr("/._-+", byte) != NULL);
}

char *mirror_path(const char *root, const char *path)
{
    GString *mirrored = g_string_new(root);
    g_string_append(mirrored, TREE);
    for (const char *at = strcmp(path, "/") == 0 ? "" : path; *at != '\0'; at++) {
        if (is_kept(*at))
            g_string_append_c(mirrored, *at);
        else
            g_string_append_printf(mirrored, "@%02X", (unsigned char)*at);
    }
    return g_string_free(mirrored, FALSE);
}

bool mirror_holds(const char *path)
{
    return strstr(path, TREE "/") != NULL;
}

/* An entry that is already there wins, and a link that is missing shows when it is followed. */
static void link_in(const char *folder, const char *name, const char *target)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    G_GNUC_UNUSED const int ignored = symlink(target, path);
}

/* Makes the folders above `path`, and the link by its real name. Returns its mirror_path(). */
static char *make_way(const char *root, const char *path)
{
    char *mirrored = mirror_path(root, path);
    if (strcmp(path, "/") == 0)
        return mirrored;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *mirrored_parent = mirror_add_folder(root, parent);
    const char *name = strrchr(path, '/') + 1;
    const char *escaped = strrchr(mirrored, '/') + 1;
    if (strcmp(name, escaped) != 0)
        link_in(mirrored_parent, name, escaped);
    return mirrored;
}

char *mirror_add_folder(const char *root, const char *folder)
{
    char *mirrored = make_way(root, folder);
    mkdir(mirrored, 0700);
    return mirrored;
}

bool mirror_add_file(const char *root, const char *path, const char *text, gsize length,
                     GError **error)
{
    g_autofree char *mirrored = make_way(root, path);
    return scratch_write(mirrored, text, length, 0600, error);
}

void mirror_add_link(const char *root, const char *path, const char *target)
{
    g_autofree char *mirrored = make_way(root, path);
    g_autoptr(GString) relative = g_string_new(NULL);
    for (const char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;)
        g_string_append(relative, "../");
    g_autofree char *escaped = mirror_path("", target);
    g_string_append(relative, escaped + strlen(TREE "/"));
    link_in("/", mirrored, relative->str);
}

void mirror_link_entries(const char *folder, const char *copy)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *target = g_build_filename(folder, name, NULL);
        link_in(copy, name, target);
    }
}

/* Appends the path that starts at `at`, and returns where it ends. */
static const char *unescape(GString *restored, const char *at)
{
    for (;; at++) {
        if (at[0] == '@' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            g_string_append_c(restored,
                              g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
            at += 2;
        } else if (is_kept(*at)) {
            g_string_append_c(restored, *at);
        } else {
            return at;
        }
    }
}

/* Where the root that ends at `tree` starts: at the first slash of that word. */
static const char *root_start(const char *from, const char *tree)
{
    const char *start = tree;
    while (start > from && is_kept(start[-1]))
        start--;
    return strchr(start, '/');
}

void mirror_restore(GString *text)
{
    const char *at = text->str;
    const char *end = at + text->len;
    g_autoptr(GString) restored = g_string_new(NULL);
    for (const char *tree; (tree = memmem(at, end - at, TREE, strlen(TREE))) != NULL;) {
        g_string_append_len(restored, at, root_start(at, tree) - at);
        at = unescape(restored, tree + strlen(TREE));
    }
    if (at == text->str)
        return;
    g_string_append_len(restored, at, end - at);
    g_string_append_len(g_string_truncate(text, 0), restored->str, restored->len);
}

static void restore_place(Place *place, GHashTable *known)
{
    if (place->file == NULL)
        return;
    if (strchr(place->file, '/') == NULL) { /* CUDA 12's racecheck gives only the base name */
        g_autoptr(GString) name = g_string_new(NULL);
        const char *rest = unescape(name, place->file);
        place->file = g_intern_string(g_string_append(name, rest)->str);
    }
    if (place->file[0] != '/')
        return;
    const char *restored = g_hash_table_lookup(known, place->file);
    if (restored == NULL) {
        g_autoptr(GString) path = g_string_new(place->file);
        mirror_restore(path);
        restored = sources_path(path->str);
        g_hash_table_insert(known, (char *)place->file, (char *)restored);
    }
    place->file = restored;
}

void mirror_restore_outcome(Outcome *outcome)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    FOR_EACH (Hazard, hazard, outcome->hazards)
        for (int side = 0; side < 2; side++)
            FOR_EACH_VALUE (Place, place, hazard->sides[side].stack)
                restore_place(place, known);
    FOR_EACH (Hazard, hazard, outcome->hazards)
        restore_place(&hazard->allocation, known);
    restore_place(&outcome->lost.path_at, known);

    FOR_EACH_VALUE (Suspicion, suspect, outcome->suspects)
        restore_place(&suspect->place, known);
    FOR_EACH_VALUE (Place, place, outcome->ordered)
        restore_place(place, known);
    g_autofree char *here = g_strconcat(" ", sources_path("."), "/", NULL);
    FOR_EACH (Fault, fault, outcome->faults) {
        restore_place(&fault->place, known);
        GString *message = g_string_new(fault->message);
        mirror_restore(message);
        g_string_replace(message, here, " ", 0);
        g_free(fault->message);
        fault->message = g_string_free(message, FALSE);
    }
    FOR_EACH_VALUE (TraceEvent, event, outcome->trace.events)
        restore_place(&event->place, known);
    mirror_restore(outcome->output);
    mirror_restore(outcome->errors);
}
