/* A path is followed part by part, as the kernel would, but each part is looked for in the layer
 * first. A folder that exists below is opened there, whatever has changed in it, so that it stays
 * one and the same to whoever holds it; listing.c adds the changes. The real path of a file in a
 * layer may leak, as a script's $0; it is then one more name for the file. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/overlay/overlay.h"

enum {
    MOST_LINKS = 40
};

Layer layer;

bool is_within(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* People keep data in /dev/shm, but the GPU's driver meets its daemons there. */
static bool is_in_place(const char *path)
{
    static const char DRIVERS[] = "/dev/shm/cuda.";
    return is_within(path, layer.scratch) || is_within(path, "/proc") || is_within(path, "/sys") ||
           (is_within(path, "/dev") && !is_within(path, "/dev/shm")) ||
           strncmp(path, DRIVERS, sizeof DRIVERS - 1) == 0;
}

const char *view_unlayered(const char *real)
{
    const char *tree =
        is_within(real, layer.scratch) ? strstr(real + strlen(layer.scratch), OVERLAY_TREE) : NULL;
    if (tree == NULL || !is_within(tree, OVERLAY_TREE))
        return NULL;
    return tree[strlen(OVERLAY_TREE)] != '\0' ? tree + strlen(OVERLAY_TREE) : "/";
}

const char *view_file(const Entry *entry)
{
    if (entry->is_native)
        return *entry->path != '\0' ? entry->path : "/";
    return entry->has_upper ? entry->upper : entry->lower;
}

static bool append(char path[PATH_MAX], const char *name)
{
    const size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    if (length + 1 + strlen(name) >= PATH_MAX)
        return false;
    path[length] = '/';
    strcpy(path + length + 1, name);
    return true;
}

static void go_to_root(Entry *entry)
{
    strcpy(entry->path, "");
    strcpy(entry->upper, layer.tree);
    strcpy(entry->lower, "/");
    entry->mode = S_IFDIR;
    entry->has_upper = entry->is_native = true;
    entry->is_in_place = false;
}

/* 0 if there is no such file, or else a negative errno value. */
static int mode_of(const char *path)
{
    struct stat about;
    if (lstat(path, &about) == 0)
        return (int)about.st_mode;
    return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
}

int view_descend(Entry *entry, const char *name)
{
    const bool was_in_place = entry->is_in_place;
    if (!append(entry->path, name) || (*entry->lower != '\0' && !append(entry->lower, name)))
        return -ENAMETOOLONG;
    entry->is_in_place = is_in_place(entry->path);
    if (snprintf(entry->upper, PATH_MAX, "%s%s", entry->is_in_place ? "" : layer.tree,
                 entry->path) >= PATH_MAX)
        return -ENAMETOOLONG;
    const char *origin = origins_find(entry->path);
    if (entry->is_in_place != was_in_place)
        strcpy(entry->lower, entry->is_in_place ? "" : entry->path);
    else if (origin != NULL)
        strcpy(entry->lower, origin);

    const int upper = entry->has_upper || entry->is_in_place ? mode_of(entry->upper) : 0;
    const int lower = *entry->lower != '\0' ? mode_of(entry->lower) : 0;
    if (upper < 0 || (lower < 0 && upper == 0))
        return upper < 0 ? upper : lower;
    if (lower <= 0)
        strcpy(entry->lower, "");
    entry->has_upper = upper != 0;
    entry->mode = upper != 0 ? upper : lower;
    if (entry->is_in_place)
        entry->is_native = upper != 0 || lower == 0;
    else
        entry->is_native &=
            origin == NULL && (upper == 0 || (lower > 0 && S_ISDIR(upper) && S_ISDIR(lower)));
    /* A descriptor of a renamed folder must tell its new path. */
    return S_ISDIR(entry->mode) && !entry->is_native ? change_copy_up(entry, false) : 0;
}

static int read_link(const char *link, char target[PATH_MAX])
{
    const ssize_t length = readlink(link, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0 ? 0 : -errno;
}

int view_descriptor(pid_t thread, int descriptor, char path[PATH_MAX])
{
    char link[64];
    if (descriptor == AT_FDCWD)
        snprintf(link, sizeof link, "/proc/%d/cwd", thread);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", thread, descriptor);
    const int failure = read_link(link, path);
    return failure == -ENOENT ? -EBADF : failure;
}

/* Of a link in /proc: whether only the kernel can follow it, or the file is open for writing. */
static bool is_left_to_kernel(Entry *entry, const char *target)
{
    struct stat about;
    if (strspn(entry->path + strlen("/proc/"), "0123456789") == 0 || stat(entry->path, &about) != 0)
        return false;
    const bool is_written = strstr(entry->path, "/fd/") != NULL && (entry->mode & S_IWUSR) != 0;
    if (*target == '/' && about.st_nlink > 0 && !is_written)
        return false;
    entry->mode = about.st_mode;
    return true;
}

/* Where a link leads; empty if it is to be taken for the file itself. */
static int find_target(pid_t thread, Entry *entry, char target[PATH_MAX])
{
    if (strcmp(entry->path, "/proc/self") == 0 || strcmp(entry->path, "/proc/thread-self") == 0) {
        snprintf(target, PATH_MAX, "%d", thread);
        return 0;
    }
    const int failure = read_link(view_file(entry), target);
    if (failure != 0 || !is_within(entry->path, "/proc"))
        return failure;
    if (is_left_to_kernel(entry, target))
        *target = '\0';
    entry->is_direct &= !origins_follow(target);
    return 0;
}

/* Starts again at the root, with the path that `first`, `second` and `rest` make together. */
static int start_over(Entry *entry, char whole[PATH_MAX], const char *first, const char *second,
                      const char *rest)
{
    char joined[PATH_MAX];
    if (snprintf(joined, PATH_MAX, "%s/%s%s", first, second, rest) >= PATH_MAX)
        return -ENAMETOOLONG;
    strcpy(whole, joined);
    go_to_root(entry);
    return 0;
}

static void cut_last_part(char *path)
{
    if (strrchr(path, '/') != NULL)
        *strrchr(path, '/') = '\0';
}

static int walk(pid_t thread, char whole[PATH_MAX], bool follow, Entry *entry)
{
    int failure = 0;
    unsigned links = 0;
    for (const char *rest = whole; failure == 0 && *(rest += strspn(rest, "/")) != '\0';) {
        char name[PATH_MAX], target[PATH_MAX];
        const size_t length = strcspn(rest, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        rest += length;
        if (!S_ISDIR(entry->mode))
            return entry->mode == 0 ? -ENOENT : -ENOTDIR;
        if (strcmp(name, ".") == 0)
            continue;
        if (strcmp(name, "..") == 0) {
            cut_last_part(entry->path);
            failure = start_over(entry, whole, entry->path, "", rest);
            rest = whole;
            continue;
        }
        if ((failure = view_descend(entry, name)) != 0)
            break;
        entry->is_direct &= entry->is_native;
        if (view_unlayered(entry->path) != NULL) {
            entry->is_direct = false;
            go_to_root(entry);
        } else if (S_ISLNK(entry->mode) && (follow || rest[strspn(rest, "/")] != '\0')) {
            failure = ++links > MOST_LINKS ? -ELOOP : find_target(thread, entry, target);
            if (failure != 0 || *target == '\0')
                continue;
            cut_last_part(entry->path);
            failure = start_over(entry, whole, *target == '/' ? "" : entry->path, target, rest);
            rest = whole;
        }
    }
    return failure;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Each gets the same time, so that what was built from one of them stays newer. */
static int freshen(Entry *entry)
{
    entry->is_direct = false;
    const int failure = change_copy_up(entry, true);
    if (failure == 0)
        utimensat(AT_FDCWD, entry->upper, (struct timespec[]){layer.begun, layer.begun}, 0);
    return failure;
}

int view_resolve(pid_t thread, int folder, const char *name, bool follow, Entry *entry)
{
    char base[PATH_MAX] = "", whole[PATH_MAX];
    int failure = *name != '/' ? view_descriptor(thread, folder, base) : 0;
    if (failure == 0 && *name != '/' && *base != '/')
        failure = -ENOTDIR;
    entry->is_direct = !origins_follow(base);
    if (failure != 0 || (failure = start_over(entry, whole, base, name, "")) != 0)
        return failure;
    entry->wants_folder = ends_with(name, "/");
    entry->is_dot = *name != '\0' && (ends_with(whole, "/.") || ends_with(whole, "/.."));
    failure = walk(thread, whole, follow, entry);
    if (failure == 0 && layer.fresh_suffix != NULL && S_ISREG(entry->mode) && !entry->has_upper &&
        ends_with(entry->path, layer.fresh_suffix))
        return freshen(entry);
    return failure;
}

typedef struct {
    const Entry *folder;
    bool (*visit)(const Entry *entry, void *data);
    void *data;
} Visitor;

static bool visit_name(const Visitor *visitor, const char *name)
{
    Entry entry = *visitor->folder;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || view_descend(&entry, name) != 0 ||
           entry.mode == 0 || visitor->visit(&entry, visitor->data);
}

static bool visit_folder(const Visitor *visitor, const char *real)
{
    DIR *folder = opendir(real);
    if (folder == NULL)
        return true;
    bool goes_on = true;
    for (const struct dirent *each; goes_on && (each = readdir(folder)) != NULL;)
        goes_on = visit_name(visitor, each->d_name);
    closedir(folder);
    return goes_on;
}

bool view_list(const Entry *folder, bool (*visit)(const Entry *entry, void *data), void *data)
{
    const Visitor visitor = {folder, visit, data};
    size_t count = 0;
    const Origin *inside = origins_inside(folder->path, &count);
    for (size_t at = 0; at < count; at++) {
        const char *name = inside[at].path + strlen(folder->path) + 1;
        if (*inside[at].origin != '\0' && strchr(name, '/') == NULL && !visit_name(&visitor, name))
            return false;
    }
    return visit_folder(&visitor, folder->upper) && visit_folder(&visitor, folder->lower);
}
