/* What the subcommands share. */
#include "src/subcommand.h"

#include "engine/model/error.h"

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
        unrace_fail(error, "`edit` needs the screen");
    else if (reply != NULL && reply->action == ACTION_PROMPT)
        unrace_fail(error, "this needs a whole command, such as: %s", reply->line);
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
