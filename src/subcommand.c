/* What the subcommands share. */
#include "src/subcommand.h"

#include <string.h>

#include "engine/model/error.h"
#include "engine/report/sentences/command_line.h"
#include "engine/run/launch/launch.h"
#include "engine/verify/since/programs.h"

/* With a launch line, a program starts in its kernel. */
static bool has_start(const char *path, const char *launch)
{
    g_autoptr(Sources) sources = sources_load((const char *[]){path, NULL}, NULL);
    if (sources == NULL)
        return false;
    const SourceFile *file = sources_file(sources, 0);
    return launch != NULL
               ? launch_is_of_file(launch, file)
               : g_regex_match_simple("\\b(int|auto)\\s+main\\s*\\(", file->text, G_REGEX_RAW, 0);
}

/* Several files are one program if the project's build says so, or it starts in just one of them.
 */
static bool is_one_program(const Start *start)
{
    const Settings *settings = &start->options->settings;
    if (start->files[1] == NULL || settings->build_command != NULL || settings->log != NULL)
        return true;
    if (start->options->jobs > 0)
        return false;
    unsigned starts = 0;
    for (const char *const *file = start->files; *file != NULL; file++)
        starts += has_start(*file, settings->launch);
    return starts == 1;
}

GPtrArray *start_programs(const Start *start)
{
    if (start->files[0] == NULL)
        return programs_of_change(start->change, &start->options->settings);
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    const unsigned total = g_strv_length((char **)start->files),
                   each = is_one_program(start) ? total : 1;
    for (unsigned i = 0; i < total; i += each) {
        const char **files = g_new0(const char *, each + 1);
        memcpy((void *)files, (const void *)(start->files + i), each * sizeof *files);
        g_ptr_array_add(programs, (void *)files);
    }
    return programs;
}

GitChange *start_change(const Start *start, const char *base, GError **error)
{
    const char *first = start->files[0];
    const bool is_file = first != NULL && g_file_test(first, G_FILE_TEST_IS_REGULAR);
    g_autofree char *folder = is_file ? g_path_get_dirname(sources_path(first)) : g_strdup(".");
    return git_change_open(folder, base, start->job, error);
}

Workspace *start_workspace(const Start *start, const char *const *files, GError **error)
{
    g_autoptr(Sources) sources = sources_load(files, error);
    if (sources == NULL)
        return NULL;
    return workspace_new(sources, &start->options->settings, start->options->strategies);
}

Reply *start_command(const Start *start, Workspace *workspace, const char *line, GError **error)
{
    g_autoptr(Reply) reply = command_run(workspace, line, start->job, error);
    if (reply != NULL && reply->action == ACTION_ASK)
        return command_run(workspace, reply->line, start->job, error);
    if (reply != NULL && reply->action == ACTION_EDIT)
        unrace_fail(error, SAY_CLI_NEEDS_SCREEN);
    else if (reply != NULL && reply->action == ACTION_PROMPT)
        unrace_fail(error, SAY_CLI_NEEDS_WHOLE_COMMAND, reply->line);
    else
        return g_steal_pointer(&reply);
    return NULL;
}

Status verdict_status(Verdict verdict)
{
    static const Status statuses[] = {[VERDICT_CLEAN] = STATUS_SUCCESS,
                                      [VERDICT_RACES] = STATUS_RACES,
                                      [VERDICT_INCONCLUSIVE] = STATUS_TROUBLE};
    return statuses[verdict];
}
