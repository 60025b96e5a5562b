/* The folder is removed by a small shell in a session of its own, which waits for a pipe from us
 * to close. So an orderly end, a crash and SIGKILL all take the same path. */
#include "engine/run/execute/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/model/sources.h"

struct Scratch {
    char *path;
    GPid sweeper;
    int lifeline;
    int folders;
};

/* The second try is for read-only folders, and for programs that were still dying. */
static const char SWEEP[] = "trap '' HUP INT TERM; read -r _; rm -rf \"$0\" ||"
                            " { chmod -R u+rwx \"$0\"; rm -rf \"$0\"; } ||"
                            " { sleep 2; rm -rf \"$0\"; }";

static void leave_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

static const char *parent_folder(void)
{
    const char *parent = sources_path(g_get_tmp_dir());
    return scratch_is_plain(parent) && strpbrk(parent, "=@") == NULL ? parent : "/tmp";
}

static bool is_full(GError **error)
{
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                "the disk of the scratch folder, in %s, is full: make room there, or set TMPDIR to "
                "another place",
                parent_folder());
    return false;
}

/* A compiler removes its files when it fails, and may have found no room for its message either. */
bool scratch_has_room(const char *folder, const char *said, GError **error)
{
    enum {
        LEAST_BYTES = 8 << 20,
        LEAST_FILES = 16,
    };
    struct statvfs disk;
    const bool is_tight = statvfs(folder, &disk) == 0 &&
                          ((disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LEAST_BYTES) ||
                           (disk.f_files > 0 && disk.f_favail < LEAST_FILES));
    return (!is_tight && strstr(said, g_strerror(ENOSPC)) == NULL &&
            strstr(said, g_strerror(EDQUOT)) == NULL) ||
           is_full(error);
}

Scratch *scratch_new(GError **error)
{
    const char *parent = parent_folder();
    g_autofree char *path = g_build_filename(parent, "unrace-scratch-XXXXXX", NULL);
    if (g_mkdtemp(path) == NULL) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL,
                    "cannot make a scratch folder in %s: %s; set TMPDIR to another place", parent,
                    g_strerror(errno));
        return NULL;
    }
    g_autofree Scratch *scratch = g_new0(Scratch, 1);
    char *argv[] = {"/bin/sh", "-c", (char *)SWEEP, path, NULL};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_async_with_pipes("/", argv, NULL, flags | G_SPAWN_CLOEXEC_PIPES, leave_session,
                                  NULL, &scratch->sweeper, &scratch->lifeline, NULL, NULL, error)) {
        rmdir(path);
        return NULL;
    }
    scratch->path = g_steal_pointer(&path);
    return g_steal_pointer(&scratch);
}

void scratch_free(Scratch *scratch)
{
    close(scratch->lifeline);
    while (waitpid(scratch->sweeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_free(scratch->path);
    g_free(scratch);
}

const char *scratch_path(const Scratch *scratch)
{
    return scratch->path;
}

char *scratch_folder(Scratch *scratch, const char *purpose)
{
    const int number = g_atomic_int_add(&scratch->folders, 1);
    char *path = g_strdup_printf("%s/%s%d", scratch->path, purpose, number);
    mkdir(path, 0700);
    return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *about,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

void scratch_discard(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool scratch_write(const char *path, const char *text, gssize length, int mode, GError **error)
{
    unlink(path);
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents_full(path, text, length, G_FILE_SET_CONTENTS_NONE, mode, &failure))
        return true;
    if (scratch_has_room(parent_folder(), failure->message, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool scratch_copy(const char *from, const char *to, unsigned mode)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & 0777) | 0600);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, 1 << 30);
    close(source);
    const bool whole = copy >= 0 && close(copy) == 0 && sent == 0;
    if (copy >= 0 && !whole)
        unlink(to);
    return whole;
}

bool scratch_is_plain(const char *word)
{
    const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-+=@";
    return *word != '\0' && word[strspn(word, plain)] == '\0';
}

bool scratch_is_one(const char *path)
{
    return g_pattern_match_simple("*/unrace-scratch-??????", path);
}
