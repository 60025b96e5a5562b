/* Each run gets one, so it must be cheap even in a home folder. Hence a budget, spent level by
 * level and on the smallest files and folders first. */
#include "engine/run/stand_in.h"

#include <string.h>
#include <sys/stat.h>

#include "engine/model/each.h"
#include "engine/run/mirror.h"
#include "engine/run/scratch.h"

enum {
    MAX_BYTES = 64 << 20,
    MAX_ENTRIES = 256, /* in subfolders */
};

typedef struct {
    char *from, *to;
    mode_t mode;
    goffset cost; /* a file's bytes, or a folder's entries */
} Entry;

static void entry_clear(Entry *entry)
{
    g_free(entry->from);
    g_free(entry->to);
}

static int by_cost(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return (a->cost > b->cost) - (a->cost < b->cost);
}

static goffset count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    goffset count = 0;
    while (entries != NULL && count <= MAX_ENTRIES && g_dir_read_name(entries) != NULL)
        count++;
    return count;
}

/* No program's results are in a hidden folder such as .git, or in source or compiled code. */
static bool may_hold_results(const char *name, mode_t mode)
{
    static const char *const code[] = {".cu", ".cuh", ".cpp", ".c", ".h", ".o", ".a", ".so", NULL};
    const char *suffix = strrchr(name, '.');
    if (S_ISDIR(mode))
        return name[0] != '.';
    return S_ISREG(mode) && (suffix != NULL ? !g_strv_contains(code, suffix) : !(mode & S_IXUSR));
}

static void list_entries(GArray *list, const Entry *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder->from, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *from = g_build_filename(folder->from, name, NULL);
        struct stat about;
        if (lstat(from, &about) != 0 || !may_hold_results(name, about.st_mode) ||
            scratch_is_one(from))
            continue;
        const goffset cost = S_ISDIR(about.st_mode) ? count_entries(from) : about.st_size;
        const Entry entry = {g_steal_pointer(&from), g_build_filename(folder->to, name, NULL),
                             about.st_mode, cost};
        g_array_append_val(list, entry);
    }
}

/* Fills `folders`, which exist, and then the level below them. */
static void fill_level(const GPtrArray *folders, goffset bytes_left, goffset entries_left)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, (GDestroyNotify)entry_clear);
    FOR_EACH (const Entry, folder, folders)
        list_entries(entries, folder);
    g_array_sort(entries, by_cost);
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    FOR_EACH_VALUE (Entry, entry, entries) {
        goffset *left = S_ISDIR(entry->mode) ? &entries_left : &bytes_left;
        if (entry->cost > *left)
            continue;
        *left -= entry->cost;
        if (!S_ISDIR(entry->mode))
            scratch_copy(entry->from, entry->to, entry->mode);
        else if (mkdir(entry->to, 0700) == 0)
            g_ptr_array_add(below, entry);
    }
    FOR_EACH (const Entry, folder, folders)
        mirror_link_entries(folder->from, folder->to);
    if (below->len > 0)
        fill_level(below, bytes_left, entries_left);
}

void stand_in_make(const char *folder, const char *copy)
{
    mkdir(copy, 0700);
    g_autoptr(GPtrArray) top = g_ptr_array_new();
    g_ptr_array_add(top, &(Entry){.from = (char *)folder, .to = (char *)copy});
    fill_level(top, MAX_BYTES, MAX_ENTRIES);
}
