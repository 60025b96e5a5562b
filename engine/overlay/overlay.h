/* What the overlay's files share. It needs nothing but the C library, since another machine builds
 * its own. Functions that return an int give 0, or a negative errno value for the traced process.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>
#include <time.h>

#include "engine/overlay/protocol.h"

/* main.c */

/* Ends the overlay and all that it traces, with the words of `errno`. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Gives up if an allocation has failed. */
void *checked(void *memory);

/* origins.c: the paths that do not show what their folder's origin holds under that name, since
 * something was removed or renamed. An empty origin is nothing at all. */

typedef struct {
    char *path, *origin;
} Origin;

/* NULL for a path that has no origin of its own. */
const char *origins_find(const char *path);
void origins_set(const char *path, const char *origin);
/* Those of all paths inside a folder; they last until the next change. */
const Origin *origins_inside(const char *folder, size_t *count);
/* Whether the file at a real path has been renamed; then it becomes the new path. */
bool origins_follow(char real[PATH_MAX]);
/* Carries those inside a folder over to its new path, or forgets them if that is NULL. */
void origins_move(const char *from, const char *to);
void origins_save(const char *folder);
/* Also makes the files of that earlier layer the origins of their paths. */
void origins_load(const char *folder);

/* view.c: what a path means to the traced processes. */

typedef struct {
    const char *scratch;
    char tree[PATH_MAX];      /* the layer's OVERLAY_TREE */
    const char *fresh_suffix; /* or NULL */
    struct timespec begun;
    const char *diversion; /* or NULL */
} Layer;

extern Layer layer;

typedef struct {
    char path[PATH_MAX];  /* absolute, without links; empty for the root */
    char upper[PATH_MAX]; /* where it may be written */
    char lower[PATH_MAX]; /* the file that it starts out as; empty if there is none */
    mode_t mode;          /* 0 if there is no such file */
    bool has_upper;       /* that file exists */
    bool is_in_place;     /* `upper` is `path` */
    bool is_native;       /* the file at `path` itself is the one to read */
    bool is_direct;       /* the kernel would come to that file by the name as it was given */
    bool wants_folder;    /* the name ended with a slash */
    bool is_dot;          /* it ended with "." or ".." */
} Entry;

bool is_within(const char *path, const char *folder);
/* Follows `name` for a thread, from its descriptor of a folder or AT_FDCWD. It is no error if only
 * the last part is missing. */
int view_resolve(pid_t thread, int folder, const char *name, bool follow, Entry *entry);
/* Goes from a folder to a name in it. */
int view_descend(Entry *entry, const char *name);
/* The real file to read. */
const char *view_file(const Entry *entry);
/* The real path of a thread's descriptor, or of AT_FDCWD. */
int view_descriptor(pid_t thread, int descriptor, char path[PATH_MAX]);
/* What a real path that lies in some layer stands for; NULL for any other. */
const char *view_unlayered(const char *real);
/* Calls `visit` on each entry of a folder, on some more than once, for as long as it is true. */
bool view_list(const Entry *folder, bool (*visit)(const Entry *entry, void *data), void *data);

/* change.c: copy on write. */

/* Makes the folders above `upper`. */
int change_make_way(const Entry *entry);
/* Gives a file, link or folder an upper version, if it has none. */
int change_copy_up(Entry *entry, bool with_contents);
int change_remove(const Entry *entry, bool is_folder);
int change_rename(const Entry *from, const Entry *to);

/* thread.c: a traced thread that is stopped in a system call. */

typedef struct Thread Thread;
struct Thread {
    pid_t id;
    struct user_regs_struct entered; /* its registers as the call began */
    struct user_regs_struct changed;
    uint64_t buffer; /* room of ours in its memory, for THREAD_BUFFERS paths; 0 until needed */
    void (*on_exit)(Thread *thread, long result); /* or NULL, if the call's end is of no interest */
    bool is_diverted;
    Thread *next;
};

enum {
    THREAD_BUFFERS = 2
};

/* Reads its registers as a call begins, and returns the call's number; -1 if it is gone. */
long thread_enter(Thread *thread);
void thread_exit(Thread *thread);
uint64_t thread_argument(const Thread *thread, int index);
void thread_set_argument(Thread *thread, int index, uint64_t value);
/* Points an argument at a copy of the bytes, in one of its buffers. If it has no buffers yet, the
 * call makes them instead, and then begins again. */
void thread_replace(Thread *thread, int index, int buffer, const void *bytes, size_t size);
/* Ends the call with this result, before the kernel has seen it. */
void thread_answer(Thread *thread, long result);
/* These two are for `on_exit`. */
void thread_set_result(Thread *thread, long result);
void thread_repeat(Thread *thread);
bool thread_read(const Thread *thread, uint64_t address, void *bytes, size_t size);
bool thread_write(const Thread *thread, uint64_t address, const void *bytes, size_t size);
int thread_read_path(const Thread *thread, uint64_t address, char path[PATH_MAX]);

/* listing.c */

/* At the start of getdents64(). */
void listing_begin(Thread *thread);
void listing_forget(pid_t process);

/* calls.c */

/* Makes this process, and all that it starts, stop for its tracer in each call that names a file.
 */
bool calls_trap(void);
void calls_handle(Thread *thread);
