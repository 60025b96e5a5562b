/* The other machine shows the copy at the original's path, so no link needs to change. */
#include "engine/run/build/project.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/run/execute/scratch.h"

static const goffset MAX_PROJECT_BYTES = (goffset)4 << 30;

typedef struct {
    const char *folder;
    Job *job;
    goffset bytes;
} Copying;

static bool copy_file(Copying *copying, const char *from, const char *to, const struct stat *about)
{
    if (access(from, R_OK) != 0)
        return true; /* what we may not read, the build cannot need */
    copying->bytes += about->st_size;
    errno = EFBIG;
    if (copying->bytes > MAX_PROJECT_BYTES || !scratch_copy(from, to, about->st_mode))
        return false;
    if (!g_str_has_suffix(from, ".cu")) /* those must be newer than any product */
        utimensat(AT_FDCWD, to, (struct timespec[]){about->st_atim, about->st_mtim}, 0);
    return true;
}

static bool copy_link(const char *from, const char *to)
{
    g_autofree char *target = g_file_read_link(from, NULL);
    return target == NULL || symlink(target, to) == 0;
}

/* The other machine has to configure for itself. */
static bool is_left_out(const char *path, const char *name)
{
    static const char *const names[] = {"CMakeCache.txt", "CMakeFiles", ".git", NULL};
    return g_strv_contains(names, name) || scratch_is_one(path);
}

static bool copy_folder(Copying *copying, const char *from, const char *to, GError **error);

static bool copy_entry(Copying *copying, const char *from, const char *to, GError **error)
{
    struct stat about;
    if (lstat(from, &about) != 0)
        return true;
    if (S_ISDIR(about.st_mode))
        return copy_folder(copying, from, to, error);
    if (S_ISLNK(about.st_mode) ? copy_link(from, to)
                               : !S_ISREG(about.st_mode) || copy_file(copying, from, to, &about))
        return true;
    const char *cause = errno == EFBIG ? "it holds more than 4 GB" : g_strerror(errno);
    return scratch_has_room(to, cause, error) &&
           unrace_fail(error, "cannot send %s to the other machine: %s", copying->folder, cause);
}

static bool copy_folder(Copying *copying, const char *from, const char *to, GError **error)
{
    g_mkdir_with_parents(to, 0700);
    g_autoptr(GDir) entries = g_dir_open(from, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *entry = g_build_filename(from, name, NULL);
        g_autofree char *copy = g_build_filename(to, name, NULL);
        if (job_cancelled(copying->job, error) ||
            (!is_left_out(entry, name) && !copy_entry(copying, entry, copy, error)))
            return false;
    }
    return true;
}

bool project_copy(const char *folder, const char *copy, Job *job, GError **error)
{
    job_progress(job, "copying the project");
    return copy_folder(&(Copying){folder, job, 0}, folder, copy, error);
}
