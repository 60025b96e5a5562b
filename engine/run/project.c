/* A copy must not reach back into the original. So absolute links into the tree, and the absolute
 * paths in a configured CMake folder, are pointed at the copy. What lies around the folder is
 * linked, for Makefiles that look in "..". */
#include "engine/run/project.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/run/mirror.h"

static const goffset MAX_PROJECT_BYTES = (goffset)4 << 30;

typedef struct {
    const Bench *bench;
    const char *root; /* of the copy */
    Job *job;
    goffset bytes;
} Copying;

static bool is_within(const char *path, const char *folder)
{
    const gsize length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* Replaces the folder's name, but not a longer name that starts with it. */
static void repoint(GString *text, const char *from, const char *to)
{
    g_autofree char *escaped = g_regex_escape_string(from, -1);
    g_autofree char *pattern = g_strconcat(escaped, "(?![\\w.+-])", NULL);
    g_autoptr(GRegex) name = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *replaced = g_regex_replace_literal(name, text->str, -1, 0, to, 0, NULL);
    g_string_assign(text, replaced);
}

static bool repoint_file(const Copying *copying, const char *path, mode_t mode)
{
    g_autofree char *contents = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &contents, &length, NULL) || strlen(contents) != length ||
        strstr(contents, copying->bench->here) == NULL)
        return true;
    g_autoptr(GString) text = g_string_new(contents);
    repoint(text, copying->bench->here, copying->root);
    return scratch_write(path, text->str, text->len, mode | 0600, NULL);
}

static bool copy_file(Copying *copying, const char *from, const char *to, const struct stat *about,
                      bool configured)
{
    if (access(from, R_OK) != 0)
        return true; /* what we may not read, the build cannot need */
    copying->bytes += about->st_size;
    errno = EFBIG;
    if (copying->bytes > MAX_PROJECT_BYTES || !scratch_copy(from, to, about->st_mode) ||
        (configured && !repoint_file(copying, to, about->st_mode)))
        return false;
    if (!g_str_has_suffix(from, ".cu"))
        utimensat(AT_FDCWD, to, (struct timespec[]){about->st_atim, about->st_mtim}, 0);
    return true;
}

static bool copy_link(const Copying *copying, const char *from, const char *to)
{
    g_autofree char *target = g_file_read_link(from, NULL);
    const char *here = copying->bench->here;
    if (target == NULL || target[0] != '/' || !is_within(sources_path(target), here))
        return target == NULL || symlink(target, to) == 0;
    g_autoptr(GString) relative = g_string_new("./");
    for (const char *slash = from + strlen(here); (slash = strchr(slash + 1, '/')) != NULL;)
        g_string_append(relative, "../");
    g_string_append(relative, sources_path(target) + strlen(here));
    return symlink(relative->str, to) == 0;
}

/* Another machine has to configure for itself. */
static bool is_left_out(const Copying *copying, const char *path, const char *name)
{
    if (copying->bench->portable &&
        (strcmp(name, "CMakeCache.txt") == 0 || strcmp(name, "CMakeFiles") == 0))
        return true;
    return strcmp(name, ".git") == 0 || scratch_is_one(path);
}

static bool copy_folder(Copying *copying, const char *from, const char *to, bool configured,
                        GError **error);

static bool copy_entry(Copying *copying, const char *from, const char *to, bool configured,
                       GError **error)
{
    struct stat about;
    if (lstat(from, &about) != 0)
        return true;
    if (S_ISDIR(about.st_mode))
        return copy_folder(copying, from, to, configured, error);
    if (S_ISLNK(about.st_mode)
            ? copy_link(copying, from, to)
            : !S_ISREG(about.st_mode) || copy_file(copying, from, to, &about, configured))
        return true;
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "cannot make a scratch copy of %s: %s",
                copying->bench->here,
                errno == EFBIG ? "it holds more than 4 GB, the limit for a project"
                               : g_strerror(errno));
    return false;
}

static bool copy_folder(Copying *copying, const char *from, const char *to, bool configured,
                        GError **error)
{
    g_autofree char *cache = g_build_filename(from, "CMakeCache.txt", NULL);
    configured |= !copying->bench->portable && g_file_test(cache, G_FILE_TEST_EXISTS);
    mkdir(to, 0700);
    g_autoptr(GDir) entries = g_dir_open(from, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *entry = g_build_filename(from, name, NULL);
        g_autofree char *copy = g_build_filename(to, name, NULL);
        if (job_cancelled(copying->job, error) ||
            (!is_left_out(copying, entry, name) &&
             !copy_entry(copying, entry, copy, configured, error)))
            return false;
    }
    return true;
}

static bool put_file(const Copying *copying, const SourceFile *file, GError **error)
{
    const char *here = copying->bench->here;
    if (is_within(file->path, here)) {
        g_autofree char *path = g_strconcat(copying->root, file->path + strlen(here), NULL);
        return scratch_write(path, file->text, file->length, 0600, error);
    }
    if (source_file_is_on_disk(file))
        return true;
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT,
                "%s lies outside the current folder, which is all that is copied for the "
                "project's commands: start unrace in a folder that holds both",
                file->path);
    return false;
}

char *project_copy(const Bench *bench, const char *root, const Sources *sources, Job *job,
                   GError **error)
{
    job_progress(job, "copying the project");
    g_autofree char *copy = mirror_add_folder(root, bench->here);
    Copying copying = {.bench = bench, .root = copy, .job = job};
    if (!copy_folder(&copying, bench->here, copy, false, error))
        return NULL;
    for (unsigned index = 0; index < sources_count(sources); index++)
        if (!put_file(&copying, sources_file(sources, index), error))
            return NULL;
    if (!bench->portable)
        mirror_link_surroundings(root, bench->here);
    return g_steal_pointer(&copy);
}

void project_add_command(const Bench *bench, Process *process, const char *folder,
                         const char *command)
{
    g_autoptr(GString) text = g_string_new(command);
    repoint(text, bench->here, folder);
    process_add(process, "sh", "-c", text->str, "sh", NULL);
    process_set(process, "PWD=%s", folder);
    process->folder = g_strdup(folder);
}
