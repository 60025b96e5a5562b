/* `unrace learn`: lists the lessons, or opens a session on a copy of one's program. The lessons are
 * the .lesson files in unrace's own folder of them, in the order of their names. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/report/columns.h"
#include "engine/run/save.h"
#include "src/subcommand.h"

/* Beside the build folder in a source tree, or where `make install` puts them. */
static GDir *open_lessons_folder(char **path, GError **error)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
    if (!executable)
        return NULL;
    g_autofree char *home = g_path_get_dirname(executable);
    *path = g_canonicalize_filename("../demos/lessons", home);
    if (!g_file_test(*path, G_FILE_TEST_IS_DIR)) {
        g_free(*path);
        *path = g_canonicalize_filename("../share/unrace/lessons", home);
    }
    return g_dir_open(*path, 0, error);
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *lesson_paths(GError **error)
{
    g_autofree char *folder = NULL;
    g_autoptr(GDir) entries = open_lessons_folder(&folder, error);
    if (!entries)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".lesson"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_version);
    return paths;
}

static int list_lessons(const Start *start, GError **error)
{
    g_autoptr(GPtrArray) paths = lesson_paths(error);
    if (!paths)
        return STATUS_TROUBLE;
    g_autoptr(Columns) columns = columns_new();
    for (unsigned i = 0; i < paths->len; i++) {
        g_autoptr(Lesson) lesson = lesson_load(paths->pdata[i], error);
        if (!lesson)
            return STATUS_TROUBLE;
        g_autofree char *program = g_path_get_basename(lesson->program);
        columns_row(columns);
        columns_cell(columns, STYLE_NOTE, "%3u", i + 1);
        columns_cell(columns, STYLE_STRONG, "%s", lesson->title);
        columns_cell(columns, STYLE_PLAIN, "%s", program);
    }
    g_autoptr(Text) text = text_new();
    text_add_columns(text, columns);
    text_say(
        text, STYLE_PLAIN,
        "`unrace learn N` opens one, on a copy of its program in this folder. None needs a GPU.");
    console_print(start->console, stdout, text);
    return STATUS_SUCCESS;
}

/* `word` is a number from the list, or a lesson's file. */
static Lesson *find_lesson(const char *word, GError **error)
{
    if (word[strspn(word, G_CSET_DIGITS)] != '\0')
        return lesson_load(word, error);
    g_autoptr(GPtrArray) paths = lesson_paths(error);
    guint64 number = 0;
    if (!paths)
        return NULL;
    if (paths->len > 0 && g_ascii_string_to_unsigned(word, 10, 1, paths->len, &number, NULL))
        return lesson_load(paths->pdata[number - 1], error);
    unrace_fail(error, "there is no lesson %s; `unrace learn` lists them", word);
    return NULL;
}

static bool is_untouched_copy(const char *name, const char *original, const char *text)
{
    g_autofree char *present = NULL;
    return sources_path(name) != sources_path(original) &&
           g_file_test(name, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(name, &present, NULL, NULL) && g_str_equal(present, text);
}

/* The name of a copy in the current folder: NAME.cu, or NAME-2.cu if the student has worked on that
 * one, and so on. */
static char *copy_program(const char *original, GError **error)
{
    g_autofree char *text = NULL, *stem = g_path_get_basename(original);
    gsize length = 0;
    if (!g_file_get_contents(original, &text, &length, error))
        return NULL;
    *strrchr(stem, '.') = '\0';
    for (unsigned n = 1;; n++) {
        g_autofree char *name = g_strdup_printf(n == 1 ? "%s.cu" : "%s-%u.cu", stem, n);
        const int claim = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (claim >= 0) {
            close(claim);
            return save_file(name, text, length, error) ? g_steal_pointer(&name) : NULL;
        }
        if (errno != EEXIST) {
            unrace_fail(error, "cannot copy the lesson's program to %s: %s", name,
                        g_strerror(errno));
            return NULL;
        }
        if (is_untouched_copy(name, original, text))
            return g_steal_pointer(&name);
    }
}

int subcommand_learn(const Start *start, GError **error)
{
    if (!start->files[0])
        return list_lessons(start, error);
    g_autoptr(Lesson) lesson = find_lesson(start->files[0], error);
    g_autofree char *copy = lesson ? copy_program(lesson->program, error) : NULL;
    g_autoptr(Workspace) workspace =
        copy ? start_workspace(start, (const char *[]){copy, NULL}, error) : NULL;
    if (!workspace)
        return STATUS_TROUBLE;
    workspace_set_lab(workspace, (Lab){.lesson = lesson});
    return start_session(start, workspace, error);
}
