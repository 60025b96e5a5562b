/* One table has every system call that names a file or changes one through a descriptor that is
 * only open for reading. The filter is made from it. Calls that are newer than the table, or that
 * would reach files unseen, fail as on a kernel that lacks them. */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "engine/overlay/overlay.h"

#ifdef __x86_64__
#define OUR_PROCESSOR AUDIT_ARCH_X86_64
#else
#define OUR_PROCESSOR AUDIT_ARCH_AARCH64
#endif

/* From 424 on, the numbers are the same on all processors; old headers lack their names. */
enum {
    CALL_IO_URING_SETUP = 425,
    CALL_OPEN_TREE = 428,
    CALL_MOVE_MOUNT = 429,
    CALL_OPENAT2 = 437,
    CALL_FACCESSAT2 = 439,
    CALL_FIRST_UNKNOWN = 452,
};

enum {
    NONE = -1,
    LET_THROUGH = 1, /* a handler's answer, besides the call's own result */
};

typedef struct Call Call;
struct Call {
    int number;
    int (*handle)(Thread *thread, const Call *call);
    /* Which of its arguments these are. A path that has no folder is taken from the current one. */
    int folder, path, flags;
    bool follows; /* a link at the path's end, unless the flags say otherwise */
    int new_folder, new_path;
};

static unsigned flags_of(const Thread *thread, const Call *call)
{
    return call->flags != NONE ? (unsigned)thread_argument(thread, call->flags) : 0;
}

static int folder_of(const Thread *thread, int argument)
{
    return argument != NONE ? (int)thread_argument(thread, argument) : AT_FDCWD;
}

static int find(const Thread *thread, int folder, int path, bool follow, Entry *entry)
{
    char name[PATH_MAX];
    const int failure = thread_read_path(thread, thread_argument(thread, path), name);
    if (failure != 0 || *name == '\0')
        return failure != 0 ? failure : -ENOENT;
    return view_resolve(thread->id, folder_of(thread, folder), name, follow, entry);
}

/* As find(), for a file that must exist. A final slash stands for the folder behind a link. */
static int find_existing(const Thread *thread, const Call *call, bool follow, Entry *entry)
{
    int failure = find(thread, call->folder, call->path, follow, entry);
    if (failure == 0 && entry->wants_folder && S_ISLNK(entry->mode))
        failure = find(thread, call->folder, call->path, true, entry);
    if (failure == 0 && (entry->mode == 0 || (entry->wants_folder && !S_ISDIR(entry->mode))))
        failure = entry->mode == 0 ? -ENOENT : -ENOTDIR;
    return failure;
}

static bool follows(const Thread *thread, const Call *call)
{
    return call->follows && !(flags_of(thread, call) & AT_SYMLINK_NOFOLLOW);
}

/* Whether the call is about its descriptor itself. */
static bool names_no_file(const Thread *thread, const Call *call)
{
    char first = '\0';
    const uint64_t path = call->path != NONE ? thread_argument(thread, call->path) : 0;
    return call->folder != NONE &&
           (path == 0 || ((flags_of(thread, call) & AT_EMPTY_PATH) &&
                          thread_read(thread, path, &first, 1) && first == '\0'));
}

static int point_at(Thread *thread, const Call *call, int argument, const char *real)
{
    thread_replace(thread, argument, argument != call->path, real, strlen(real) + 1);
    return LET_THROUGH;
}

static int to_read(Thread *thread, const Call *call, const Entry *entry)
{
    return entry->is_direct ? LET_THROUGH : point_at(thread, call, call->path, view_file(entry));
}

static int to_write(Thread *thread, const Call *call, int argument, const Entry *entry)
{
    if (entry->is_in_place && entry->is_direct)
        return LET_THROUGH;
    const int failure = change_make_way(entry);
    return failure != 0 ? failure : point_at(thread, call, argument, entry->upper);
}

static int on_look(Thread *thread, const Call *call)
{
    Entry entry;
    if (names_no_file(thread, call))
        return LET_THROUGH;
    const int failure = find_existing(thread, call, follows(thread, call), &entry);
    return failure != 0 ? failure : to_read(thread, call, &entry);
}

static int on_execute(Thread *thread, const Call *call)
{
    char name[PATH_MAX], link[PATH_MAX];
    Entry entry;
    if (layer.diversion == NULL || thread->is_diverted ||
        thread_read_path(thread, thread_argument(thread, call->path), name) != 0 ||
        strcmp(basename(name), basename(layer.diversion)) != 0 ||
        find_existing(thread, call, true, &entry) != 0 || !S_ISREG(entry.mode) ||
        access(view_file(&entry), X_OK) != 0)
        return on_look(thread, call);
    snprintf(link, sizeof link, "%s-%d", layer.diversion, thread->id);
    unlink(link);
    if (symlink(name, link) != 0)
        give_up("cannot make %s", link);
    thread->is_diverted = thread->buffer != 0; /* or else the call begins again */
    return point_at(thread, call, call->path, layer.diversion);
}

/* A link in /proc would tell where the layer is. */
static int on_read_link(Thread *thread, const Call *call)
{
    char target[PATH_MAX] = "";
    Entry entry;
    if (call->folder != NONE && thread_read(thread, thread_argument(thread, 1), target, 1) &&
        *target == '\0')
        return LET_THROUGH;
    const int failure = find_existing(thread, call, false, &entry);
    if (failure != 0)
        return failure;
    const bool is_read = entry.is_in_place && readlink(entry.upper, target, PATH_MAX - 1) > 0;
    const char *shown = is_read ? view_unlayered(target) : NULL;
    if (shown == NULL)
        return to_read(thread, call, &entry);
    const size_t size = strnlen(shown, (unsigned)thread_argument(thread, call->path + 2));
    thread_answer(thread, thread_write(thread, thread_argument(thread, call->path + 1), shown, size)
                              ? (long)size
                              : -EFAULT);
    return LET_THROUGH;
}

static int on_current_folder(Thread *thread, __attribute__((unused)) const Call *call)
{
    char real[PATH_MAX];
    view_descriptor(thread->id, AT_FDCWD, real);
    const char *shown = origins_follow(real) ? real : view_unlayered(real);
    if (shown == NULL)
        return LET_THROUGH;
    const size_t size = strlen(shown) + 1;
    if (size > thread_argument(thread, 1))
        return -ERANGE;
    thread_answer(thread, thread_write(thread, thread_argument(thread, 0), shown, size) ? (long)size
                                                                                        : -EFAULT);
    return LET_THROUGH;
}

static int on_list(Thread *thread, __attribute__((unused)) const Call *call)
{
    listing_begin(thread);
    return LET_THROUGH;
}

/* A file that we may not write is not worth a copy. */
static int copy_to_write(Entry *entry, bool with_contents)
{
    if (!entry->has_upper && access(entry->lower, W_OK) != 0 && errno == EACCES)
        return -EACCES;
    return change_copy_up(entry, with_contents);
}

static int on_open(Thread *thread, const Call *call)
{
    unsigned flags = call->flags != NONE ? flags_of(thread, call) : O_CREAT | O_WRONLY | O_TRUNC;
    flags &= flags & O_PATH ? O_NOFOLLOW : ~0U;
    const bool must_be_new = (flags & O_CREAT) && (flags & O_EXCL);
    const bool follow = !(flags & O_NOFOLLOW) && !must_be_new;
    Entry entry;
    int failure = flags & O_CREAT ? find(thread, call->folder, call->path, follow, &entry)
                                  : find_existing(thread, call, follow, &entry);
    if (failure != 0 || ((flags & O_CREAT) && entry.wants_folder))
        return failure != 0 ? failure : -EISDIR;
    if (entry.mode != 0 && must_be_new)
        return -EEXIST;
    const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
    if ((flags & O_TMPFILE) == O_TMPFILE && S_ISDIR(entry.mode))
        failure = change_copy_up(&entry, false);
    else if (writes && S_ISREG(entry.mode))
        failure = copy_to_write(&entry, !(flags & O_TRUNC));
    else if (entry.mode != 0)
        return to_read(thread, call, &entry);
    return failure != 0 ? failure : to_write(thread, call, call->path, &entry);
}

static int on_truncate(Thread *thread, const Call *call)
{
    Entry entry;
    int failure = find_existing(thread, call, true, &entry);
    if (failure == 0 && !S_ISREG(entry.mode))
        failure = S_ISDIR(entry.mode) ? -EISDIR : -EINVAL;
    if (failure == 0)
        failure = copy_to_write(&entry, thread_argument(thread, 1) > 0);
    return failure != 0 ? failure : to_write(thread, call, call->path, &entry);
}

static int find_new(const Thread *thread, int folder, int path, Entry *entry)
{
    const int failure = find(thread, folder, path, false, entry);
    return failure == 0 && entry->mode != 0 ? -EEXIST : failure;
}

static int on_create(Thread *thread, const Call *call)
{
    Entry entry;
    const int failure = find_new(thread, call->folder, call->path, &entry);
    return failure != 0 ? failure : to_write(thread, call, call->path, &entry);
}

/* Finds the file that a call is about to change, by its path or its descriptor. */
static int find_subject(const Thread *thread, const Call *call, bool follow, Entry *entry)
{
    char link[64];
    if (!names_no_file(thread, call))
        return find_existing(thread, call, follow, entry);
    const int descriptor = folder_of(thread, call->folder);
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const int failure =
        view_resolve(thread->id, AT_FDCWD, descriptor == AT_FDCWD ? "." : link, true, entry);
    return failure == 0 && entry->mode == 0 ? -EBADF : failure;
}

/* A folder, a pipe or a socket from below stays the real one, and so keeps its attributes. */
static int on_set_attribute(Thread *thread, const Call *call)
{
    Entry entry;
    int failure = find_subject(thread, call, follows(thread, call), &entry);
    if (failure != 0 || (entry.is_in_place && entry.is_direct))
        return failure != 0 ? failure : LET_THROUGH;
    if (!S_ISREG(entry.mode) && !S_ISLNK(entry.mode) && strcmp(view_file(&entry), entry.upper) != 0)
        return 0;
    if ((failure = change_copy_up(&entry, true)) != 0)
        return failure;
    if (call->path != NONE)
        return point_at(thread, call, call->path, entry.upper);
    const bool sets_mode = call->number == SYS_fchmod;
    return sets_mode && chmod(entry.upper, thread_argument(thread, 1)) != 0 ? -errno : 0;
}

static int on_link(Thread *thread, const Call *call)
{
    Entry old, new;
    int failure = find_subject(thread, call, flags_of(thread, call) & AT_SYMLINK_FOLLOW, &old);
    if (failure != 0 || (failure = find_new(thread, call->new_folder, call->new_path, &new)) != 0)
        return failure;
    if ((failure = S_ISDIR(old.mode) ? -EPERM : change_copy_up(&old, true)) != 0)
        return failure;
    failure = to_write(thread, call, call->path, &old);
    return failure != LET_THROUGH ? failure : to_write(thread, call, call->new_path, &new);
}

static int remove_file(const Thread *thread, const Call *call, bool is_folder)
{
    Entry entry;
    const int failure = find(thread, call->folder, call->path, false, &entry);
    return failure != 0 ? failure : change_remove(&entry, is_folder);
}

static int on_unlink(Thread *thread, const Call *call)
{
    return remove_file(thread, call, flags_of(thread, call) & AT_REMOVEDIR);
}

#ifdef SYS_rmdir
static int on_remove_folder(Thread *thread, const Call *call)
{
    return remove_file(thread, call, true);
}
#endif

static int on_rename(Thread *thread, const Call *call)
{
    const unsigned NO_REPLACING = 1, flags = flags_of(thread, call);
    Entry from, to;
    int failure =
        flags & ~NO_REPLACING ? -EINVAL : find(thread, call->folder, call->path, false, &from);
    if (failure != 0 || (failure = find(thread, call->new_folder, call->new_path, false, &to)) != 0)
        return failure;
    return flags != 0 && from.mode != 0 && to.mode != 0 ? -EEXIST : change_rename(&from, &to);
}

static int on_socket(Thread *thread, const Call *call)
{
    struct {
        struct sockaddr_un address;
        char end;
    } named = {{0}, '\0'};
    struct sockaddr_un *address = &named.address;
    const size_t size = (socklen_t)thread_argument(thread, 2);
    if (size > sizeof *address || !thread_read(thread, thread_argument(thread, 1), address, size) ||
        address->sun_family != AF_UNIX || *address->sun_path == '\0')
        return LET_THROUGH;
    const bool binds = call->number == SYS_bind;
    Entry entry;
    int failure =
        view_resolve(thread->id, AT_FDCWD, (char *)&named + sizeof(sa_family_t), !binds, &entry);
    if (failure == 0 && binds == (entry.mode != 0))
        failure = binds ? -EADDRINUSE : -ENOENT;
    if (failure != 0 || (entry.is_direct && (entry.is_in_place || !binds)))
        return failure != 0 ? failure : LET_THROUGH;
    const char *real = binds ? entry.upper : view_file(&entry);
    if (strlen(real) >= sizeof address->sun_path)
        return -ENAMETOOLONG;
    if (binds && (failure = change_make_way(&entry)) != 0)
        return failure;
    memcpy(address->sun_path, real, strlen(real) + 1);
    thread_replace(thread, 1, 0, address, sizeof *address);
    thread_set_argument(thread, 2, sizeof *address);
    return LET_THROUGH;
}

/* clang-format off */
#define PLAIN(name, handle, follows) {SYS_##name, handle, NONE, 0, NONE, follows, NONE, NONE}
#define AT(name, handle, flags)      {SYS_##name, handle, 0, 1, flags, true, NONE, NONE}
#define OTHER(name, handle)          {SYS_##name, handle, 0, NONE, NONE, true, NONE, NONE}
#define REFUSED(number)              {number, NULL, NONE, NONE, NONE, false, NONE, NONE}

static const Call CALLS[] = {
#ifdef SYS_open
    {SYS_open, on_open, NONE, 0, 1, true, NONE, NONE},
    {SYS_symlink, on_create, NONE, 1, NONE, false, NONE, NONE},
    {SYS_link, on_link, NONE, 0, NONE, false, NONE, 1},
    {SYS_rename, on_rename, NONE, 0, NONE, false, NONE, 1},
    PLAIN(creat, on_open, true),
    PLAIN(stat, on_look, true),
    PLAIN(lstat, on_look, false),
    PLAIN(access, on_look, true),
    PLAIN(readlink, on_read_link, false),
    PLAIN(mkdir, on_create, false),
    PLAIN(mknod, on_create, false),
    PLAIN(unlink, on_unlink, false),
    PLAIN(rmdir, on_remove_folder, false),
    PLAIN(chmod, on_set_attribute, true),
    PLAIN(chown, on_set_attribute, true),
    PLAIN(lchown, on_set_attribute, false),
    PLAIN(utime, on_set_attribute, true),
    PLAIN(utimes, on_set_attribute, true),
    AT(futimesat, on_set_attribute, NONE),
#endif
    AT(openat, on_open, 2),
    AT(newfstatat, on_look, 3),
    AT(statx, on_look, 2),
    AT(faccessat, on_look, NONE),
    {CALL_FACCESSAT2, on_look, 0, 1, 3, true, NONE, NONE},
    AT(readlinkat, on_read_link, NONE),
    AT(execveat, on_look, 4),
    AT(mkdirat, on_create, NONE),
    AT(mknodat, on_create, NONE),
    AT(unlinkat, on_unlink, 2),
    AT(fchmodat, on_set_attribute, NONE),
    AT(fchownat, on_set_attribute, 4),
    AT(utimensat, on_set_attribute, 3),
    {SYS_symlinkat, on_create, 1, 2, NONE, false, NONE, NONE},
    {SYS_linkat, on_link, 0, 1, 4, false, 2, 3},
    {SYS_renameat, on_rename, 0, 1, NONE, false, 2, 3},
    {SYS_renameat2, on_rename, 0, 1, 4, false, 2, 3},
    {SYS_inotify_add_watch, on_look, NONE, 1, NONE, true, NONE, NONE},
    PLAIN(execve, on_execute, true),
    PLAIN(chdir, on_look, true),
    PLAIN(statfs, on_look, true),
    PLAIN(getxattr, on_look, true),
    PLAIN(lgetxattr, on_look, false),
    PLAIN(listxattr, on_look, true),
    PLAIN(llistxattr, on_look, false),
    PLAIN(truncate, on_truncate, true),
    PLAIN(setxattr, on_set_attribute, true),
    PLAIN(lsetxattr, on_set_attribute, false),
    PLAIN(removexattr, on_set_attribute, true),
    PLAIN(lremovexattr, on_set_attribute, false),
    OTHER(fchmod, on_set_attribute),
    OTHER(fchown, on_set_attribute),
    OTHER(fsetxattr, on_set_attribute),
    OTHER(fremovexattr, on_set_attribute),
    OTHER(getdents64, on_list),
    OTHER(getcwd, on_current_folder),
    OTHER(bind, on_socket),
    OTHER(connect, on_socket),
    REFUSED(CALL_OPENAT2),
    REFUSED(CALL_IO_URING_SETUP),
    REFUSED(CALL_OPEN_TREE),
    REFUSED(CALL_MOVE_MOUNT),
    REFUSED(SYS_open_by_handle_at),
    REFUSED(SYS_mount),
    REFUSED(SYS_umount2),
    REFUSED(SYS_chroot),
    REFUSED(SYS_pivot_root),
    REFUSED(SYS_setns),
    REFUSED(SYS_swapon),
    REFUSED(SYS_acct),
};
/* clang-format on */

enum {
    CALL_COUNT = sizeof CALLS / sizeof *CALLS
};

bool calls_trap(void)
{
    const struct sock_filter refuse = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
    const struct sock_filter trace = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
    struct sock_filter steps[2 * CALL_COUNT + 7] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OUR_PROCESSOR, 1, 0),
        refuse,
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, CALL_FIRST_UNKNOWN, 0, 1),
        refuse,
    };
    unsigned short count = 6;
    for (const Call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
        steps[count++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 1);
        steps[count++] = call->handle != NULL ? trace : refuse;
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}) == 0;
}

void calls_handle(Thread *thread)
{
    const long number = thread_enter(thread);
    for (const Call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
        const int result = call->number == number && call->handle != NULL
                               ? call->handle(thread, call)
                               : LET_THROUGH;
        if (result != LET_THROUGH)
            thread_answer(thread, result);
    }
}
