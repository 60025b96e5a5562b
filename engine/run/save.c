/* Saving has two phases. First every new text is written and flushed beside its target, in a file
 * that has no name yet, so that a kill leaves nothing behind. Then, with signals held back, each is
 * renamed over its target; if one of those fails, the earlier ones get their old text back. */
#include "engine/run/save.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/model/error.h"

typedef struct {
    const char *path;
    int file;
    char *name;       /* of the new file, once it has one */
    GBytes *previous; /* what the target held; NULL if it is new or unreadable */
    bool is_new;
    /* The target has other hard links, which a rename would leave with the old text. */
    bool in_place;
    const char *text;
    gsize length;
} Draft;

static void draft_clear(Draft *draft)
{
    if (draft->file >= 0)
        close(draft->file);
    if (draft->name != NULL)
        unlink(draft->name);
    g_free(draft->name);
    g_clear_pointer(&draft->previous, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static bool cannot_write(const char *path, GError **error)
{
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "cannot write %s: %s", path,
                g_strerror(errno));
    return false;
}

static bool write_all(int file, const char *text, gsize length)
{
    while (length > 0) {
        const ssize_t written = write(file, text, length);
        if (written < 0 && errno != EINTR)
            return false;
        text += MAX(written, 0);
        length -= MAX(written, 0);
    }
    return true;
}

static char *name_beside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strdup_printf("%s/.unrace-%08x%08x", folder, g_random_int(), g_random_int());
}

/* Network file systems have no nameless files. */
static bool open_beside(Draft *draft)
{
    g_autofree char *folder = g_path_get_dirname(draft->path);
    draft->file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (draft->file < 0) {
        draft->name = name_beside(draft->path);
        draft->file = open(draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    return draft->file >= 0;
}

/* Only root may give a file away, so the owner is kept where possible and the group otherwise. */
static bool inherit(const Draft *draft, const struct stat *old)
{
    if (fchown(draft->file, old->st_uid, old->st_gid) != 0 &&
        fchown(draft->file, -1, old->st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return false;
    /* With an access list the mode's group bits are only a mask, and would give the group more. */
    static const char ACCESS_LIST[] = "system.posix_acl_access";
    char list[XATTR_SIZE_MAX];
    const ssize_t length = getxattr(draft->path, ACCESS_LIST, list, sizeof list);
    if (length > 0 && fsetxattr(draft->file, ACCESS_LIST, list, length, 0) != 0)
        return false;
    return fchmod(draft->file, old->st_mode & 07777) == 0 || errno == EPERM;
}

static bool draft_write(Draft *draft)
{
    struct stat old;
    const bool exists = stat(draft->path, &old) == 0;
    if (exists && access(draft->path, W_OK) != 0)
        return false;
    draft->is_new = !exists;
    draft->in_place = exists && old.st_nlink > 1;
    return open_beside(draft) && (!exists || inherit(draft, &old)) &&
           write_all(draft->file, draft->text, draft->length) && fsync(draft->file) == 0;
}

static bool give_name(Draft *draft)
{
    if (draft->name != NULL)
        return true;
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", draft->file);
    draft->name = name_beside(draft->path);
    return linkat(AT_FDCWD, handle, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) == 0;
}

/* The space is reserved first, and the named draft stands by in case we are killed. */
static bool overwrite(const Draft *draft)
{
    const int file = open(draft->path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    errno = posix_fallocate(file, 0, MAX(draft->length, 1));
    const bool written = errno == 0 && write_all(file, draft->text, draft->length) &&
                         ftruncate(file, draft->length) == 0 && fsync(file) == 0;
    close(file);
    return written;
}

static bool draft_commit(Draft *draft)
{
    return give_name(draft) &&
           (draft->in_place ? overwrite(draft) : rename(draft->name, draft->path) == 0);
}

static void draft_revert(const Draft *draft)
{
    g_auto(Draft) old = {.path = draft->path, .file = -1};
    if (draft->is_new)
        unlink(draft->path);
    if (draft->previous == NULL)
        return;
    old.text = g_bytes_get_data(draft->previous, &old.length);
    if (draft_write(&old))
        draft_commit(&old);
}

/* Frees the drafts before it lets signals through again, since that removes their names. */
static bool commit_all(GArray *drafts, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    unsigned done = 0;
    while (done < drafts->len && draft_commit(&g_array_index(drafts, Draft, done)))
        done++;
    const bool whole = done == drafts->len;
    if (!whole)
        cannot_write(g_array_index(drafts, Draft, done).path, error);
    if (!whole && g_array_index(drafts, Draft, done).in_place)
        done++; /* it may be half written */
    while (!whole && done-- > 0)
        draft_revert(&g_array_index(drafts, Draft, done));
    g_array_set_size(drafts, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return whole;
}

static GArray *drafts_new(void)
{
    GArray *drafts = g_array_new(FALSE, FALSE, sizeof(Draft));
    g_array_set_clear_func(drafts, (GDestroyNotify)draft_clear);
    return drafts;
}

static bool add_draft(GArray *drafts, const char *path, const char *text, gsize length,
                      GError **error)
{
    Draft draft = {.path = path, .file = -1, .text = text, .length = length};
    char *previous = NULL;
    gsize previous_length = 0;
    if (g_file_get_contents(path, &previous, &previous_length, NULL))
        draft.previous = g_bytes_new_take(previous, previous_length);
    const bool written = draft_write(&draft) || cannot_write(path, error);
    g_array_append_val(drafts, draft);
    return written;
}

static bool none_changed_meanwhile(const GArray *drafts, const Sources *before, GError **error)
{
    FOR_EACH_VALUE (const Draft, draft, drafts) {
        const SourceFile *old = sources_find(before, draft->path);
        if (old != NULL && !source_file_is_on_disk(old)) {
            g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT,
                        "%s has changed on disk since it was read; nothing was written", old->path);
            return false;
        }
    }
    return true;
}

bool save_sources(const Sources *before, const Sources *after, GError **error)
{
    g_autoptr(GArray) drafts = drafts_new();
    for (unsigned index = 0; index < sources_count(after); index++) {
        const SourceFile *file = sources_file(after, index);
        if (!source_file_is_as_in(file, before) &&
            !add_draft(drafts, file->path, file->text, file->length, error))
            return false;
    }
    return none_changed_meanwhile(drafts, before, error) && commit_all(drafts, error);
}

static bool write_stream(const char *path, const char *text, gsize length, GError **error)
{
    const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    const bool written = (file >= 0 && write_all(file, text, length)) || cannot_write(path, error);
    if (file >= 0)
        close(file);
    return written;
}

/* The file that writing to `path` reaches, also through a link to one that does not exist yet. */
static const char *destination(const char *path)
{
    const char *resolved = sources_path(path);
    g_autofree char *target = g_file_read_link(resolved, NULL);
    if (target == NULL)
        return resolved;
    g_autofree char *folder = g_path_get_dirname(resolved);
    g_autofree char *followed = g_canonicalize_filename(target, sources_path(folder));
    return sources_path(followed);
}

bool save_file(const char *path, const char *text, gsize length, GError **error)
{
    const bool is_stream = g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/");
    struct stat about;
    if (is_stream || (stat(path, &about) == 0 && !S_ISREG(about.st_mode)))
        return write_stream(path, text, length, error);
    g_autoptr(GArray) drafts = drafts_new();
    return add_draft(drafts, destination(path), text, length, error) && commit_all(drafts, error);
}
