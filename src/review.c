/* `unrace review`: a session on the programs of a git change. */
#include "engine/report/sentences/review.h"
#include "src/subcommand.h"

int subcommand_review(const Start *start, GError **error)
{
    const char *first = start->files[0];
    const bool has_base = first != NULL && !g_file_test(first, G_FILE_TEST_IS_REGULAR);
    Start rest = *start;
    rest.files += has_base;
    g_autoptr(GitChange) change = start_change(&rest, has_base ? first : NULL, error);
    if (change == NULL)
        return STATUS_TROUBLE;
    rest.change = change;
    g_autoptr(GPtrArray) programs = start_programs(&rest);
    if (programs->len == 0) {
        console_say(start->console, STYLE_PLAIN, SAY_SINCE_NOTHING, change->name);
        return STATUS_SUCCESS;
    }
    g_autoptr(Workspace) workspace = start_workspace(start, programs->pdata[0], error);
    if (workspace == NULL)
        return STATUS_TROUBLE;
    workspace_begin_review(workspace, change);
    for (unsigned index = 1; index < programs->len; index++) {
        g_autoptr(Sources) sources = sources_load(programs->pdata[index], error);
        if (sources == NULL)
            return STATUS_TROUBLE;
        workspace_add_program(workspace, sources);
    }
    console_progress(start->console, NULL);
    return start_session(start, workspace, error);
}
