/* `unrace learn`: lists the lessons, or opens a session on a copy of one's program. The lessons are
 * the .lesson files in unrace's own folder of them, in the order of their names. */
#include <string.h>

#include "engine/model/error.h"
#include "engine/report/columns.h"
#include "engine/report/sentences/command_line.h"
#include "engine/report/sentences/lessons.h"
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

static void add_progress(Columns *columns, const Lesson *lesson)
{
    Progress progress = {0};
    if (!progress_load(lesson, &progress))
        return;
    if (!progress.met || progress.step + 1 < lesson->steps->len)
        columns_cell(columns, STYLE_NOTE, SAY_LESSON_LIST_STEP, progress.step + 1,
                     lesson->steps->len);
    else if (progress.skipped > 0)
        columns_cell(columns, STYLE_WARNING, SAY_LESSON_LIST_SKIPPED, progress.skipped);
    else
        columns_cell(columns, STYLE_GOOD, SAY_LESSON_LIST_DONE);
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
        add_progress(columns, lesson);
    }
    g_autoptr(Text) text = text_new();
    text_add_columns(text, columns);
    text_say(text, STYLE_PLAIN, SAY_LESSON_LIST);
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
    unrace_fail(error, SAY_CLI_NO_SUCH_LESSON, word);
    return NULL;
}

/* A script was written for the first step, so it starts there unless it is told otherwise. */
static bool resumes(const Options *options)
{
    return options->resume || (!options->batch && options->script[0] == NULL);
}

int subcommand_learn(const Start *start, GError **error)
{
    if (!start->files[0])
        return list_lessons(start, error);
    g_autoptr(Lesson) lesson = find_lesson(start->files[0], error);
    Lab lab = {.lesson = lesson};
    g_autoptr(Coursework) coursework = lab.coursework =
        lesson ? coursework_open(lesson, &start->options->settings, resumes(start->options),
                                 &lab.progress, error)
               : NULL;
    if (!coursework)
        return STATUS_TROUBLE;
    Options options = *start->options;
    options.settings = *coursework_settings(coursework);
    options.decisions = coursework_decisions(coursework);
    options.strategies = lesson_strategies(lesson);
    Start own = *start;
    own.options = &options;
    g_autoptr(Workspace) workspace =
        start_workspace(&own, (const char *[]){coursework_file(coursework), NULL}, error);
    if (!workspace)
        return STATUS_TROUBLE;
    workspace_set_lab(workspace, lab);
    return start_session(&own, workspace, error);
}
