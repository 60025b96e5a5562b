/* A file is copied only when its contents or attributes are about to change. To remove or rename
 * one, however large, is to change its origin. Nothing here writes anywhere but at `upper`. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/overlay/overlay.h"

/* FICLONE; its header quarrels with the C library's on some systems. */
#define SHARE_BLOCKS _IOW(0x94, 9, int)

/* A program must not take our lack of room for a fact about its own files. */
static int outcome(bool succeeded, const Entry *entry)
{
    if (!succeeded && (errno == ENOSPC || errno == EDQUOT)) {
        const int cause = errno;
        unlink(entry->upper);
        errno = cause;
        give_up("cannot make a scratch copy of %s", entry->path);
    }
    return succeeded ? 0 : -errno;
}

int change_make_way(const Entry *entry)
{
    char path[PATH_MAX];
    strcpy(path, entry->upper);
    for (char *slash = entry->is_in_place ? NULL : path + strlen(layer.tree);
         slash != NULL && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return outcome(false, entry);
    }
    return 0;
}

/* Holes stay holes. */
static bool copy_contents(int from, int to, off_t size)
{
    if (ioctl(to, SHARE_BLOCKS, from) == 0)
        return true;
    off_t at = 0;
    while ((at = lseek(from, at, SEEK_DATA)) >= 0) {
        const off_t end = lseek(from, at, SEEK_HOLE);
        if (end < 0 || lseek(to, at, SEEK_SET) < 0)
            return false;
        for (ssize_t sent = 1; at < end && sent > 0;)
            if ((sent = sendfile(to, from, &at, end - at)) < 0)
                return false;
    }
    return errno == ENXIO && ftruncate(to, size) == 0;
}

static bool copy_file(const Entry *entry, const struct stat *about, bool with_contents)
{
    const int from = with_contents ? open(entry->lower, O_RDONLY | O_CLOEXEC) : -1;
    const int to = from >= 0 || !with_contents
                       ? open(entry->upper, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR)
                       : -1;
    /* The copy is ours, so it must allow its owner what the file allowed us. */
    const mode_t ours = (access(entry->lower, R_OK) == 0 ? S_IRUSR : 0) |
                        (access(entry->lower, W_OK) == 0 && getuid() != 0 ? S_IWUSR : 0);
    const bool copied = to >= 0 && (!with_contents || copy_contents(from, to, about->st_size)) &&
                        fchmod(to, (about->st_mode & ACCESSPERMS) | ours) == 0;
    const int cause = errno;
    close(from);
    close(to);
    if (to >= 0 && !copied)
        unlink(entry->upper);
    errno = cause;
    return copied;
}

static bool copy_link(const Entry *entry)
{
    char target[PATH_MAX] = "";
    return readlink(entry->lower, target, PATH_MAX - 1) > 0 && symlink(target, entry->upper) == 0;
}

int change_copy_up(Entry *entry, bool with_contents)
{
    struct stat about;
    if (entry->has_upper)
        return 0;
    if (!S_ISREG(entry->mode) && !S_ISDIR(entry->mode) && !S_ISLNK(entry->mode))
        return -EPERM;
    int failure = lstat(entry->lower, &about) == 0 ? change_make_way(entry) : -errno;
    if (failure != 0)
        return failure;
    if (S_ISDIR(entry->mode))
        failure = outcome(mkdir(entry->upper, entry->mode | S_IRWXU) == 0, entry);
    else if (S_ISLNK(entry->mode))
        failure = outcome(copy_link(entry), entry);
    else
        failure = outcome(copy_file(entry, &about, with_contents), entry);
    if (failure != 0)
        return failure;
    utimensat(AT_FDCWD, entry->upper, (struct timespec[]){about.st_atim, about.st_mtim},
              AT_SYMLINK_NOFOLLOW);
    entry->has_upper = true;
    entry->is_native = entry->is_in_place || (entry->is_native && S_ISDIR(entry->mode));
    return 0;
}

static bool stop_listing(__attribute__((unused)) const Entry *entry,
                         __attribute__((unused)) void *data)
{
    return false;
}

static int check_removable(const Entry *entry, bool is_folder)
{
    if (entry->mode == 0)
        return -ENOENT;
    if (S_ISDIR(entry->mode) != is_folder)
        return is_folder || entry->wants_folder ? -ENOTDIR : -EISDIR;
    if (entry->is_dot || (entry->wants_folder && !is_folder))
        return entry->is_dot ? -EINVAL : -ENOTDIR;
    return is_folder && !view_list(entry, stop_listing, NULL) ? -ENOTEMPTY : 0;
}

/* Most files that come and go, as a compiler's do, never had an origin and need none. */
static void set_origin(const Entry *entry, const char *origin)
{
    if (*entry->lower != '\0' || *origin != '\0')
        origins_set(entry->path, origin);
}

int change_remove(const Entry *entry, bool is_folder)
{
    const int failure = check_removable(entry, is_folder);
    if (failure != 0)
        return failure == -ENOTDIR && S_ISDIR(entry->mode) ? -EISDIR : failure;
    if (entry->has_upper && remove(entry->upper) != 0)
        return -errno;
    origins_move(entry->path, NULL);
    set_origin(entry, "");
    return 0;
}

int change_rename(const Entry *from, const Entry *to)
{
    const bool is_folder = S_ISDIR(from->mode);
    if (from->mode == 0 || strcmp(from->path, to->path) == 0)
        return from->mode == 0 ? -ENOENT : 0;
    if (!is_folder && (from->wants_folder || to->wants_folder))
        return -ENOTDIR;
    if (from->is_dot || is_within(to->path, from->path))
        return -EINVAL;
    int failure = to->mode != 0 ? check_removable(to, is_folder) : 0;
    if (failure != 0 || (failure = change_make_way(to)) != 0)
        return failure;
    if (from->has_upper ? rename(from->upper, to->upper) != 0
                        : to->has_upper && remove(to->upper) != 0)
        return -errno;
    origins_move(to->path, NULL);
    origins_move(from->path, to->path);
    set_origin(to, is_folder || !from->has_upper ? from->lower : "");
    set_origin(from, "");
    return 0;
}
