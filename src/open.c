/* `unrace FILE.cu`: a session, on the screen or with --batch. Both first run the decisions and the
 * commands from the command line, as if they were typed. */
#include "engine/model/error.h"
#include "engine/report/sentences/command_line.h"
#include "engine/workspace/review/decisions.h"
#include "engine/workspace/review/overview.h"
#include "src/interrupt.h"
#include "src/subcommand.h"
#include "ui/screen.h"

/* Runs the lines up to the first that fails or quits. A blank line parts their answers. */
static bool run_lines(const Start *start, Workspace *workspace, char *const *lines,
                      char *const *origins, GError **error)
{
    bool printed = false;
    for (unsigned i = 0; lines[i] != NULL; i++) {
        g_autoptr(Reply) reply = start_command(start, workspace, lines[i], error);
        if (reply == NULL && origins != NULL && origins[i][0] != '\0')
            g_prefix_error(error, "%s: ", origins[i]);
        if (reply == NULL)
            return false;
        if (reply->action == ACTION_QUIT)
            break;
        if (printed && reply->text->string->len > 0)
            console_write(start->console, "\n");
        console_print(start->console, stdout, reply->text);
        printed = printed || reply->text->string->len > 0;
        if (job_cancelled(start->job, error)) /* after the debugger has said where it stopped */
            return false;
    }
    return true;
}

static int run_batch(const Start *start, Workspace *workspace, GError **error)
{
    const Options *options = start->options;
    if (options->script[0] == NULL) {
        unrace_fail(error, SAY_CLI_BATCH_IS_EMPTY);
        return STATUS_TROUBLE;
    }
    g_autoptr(Snapshot) first = workspace_snapshot(workspace);
    char *opening[] = {review_is_open(first) ? "check" : NULL, NULL};
    if (!run_lines(start, workspace, opening, NULL, error) ||
        !run_lines(start, workspace, options->decisions, NULL, error) ||
        !run_lines(start, workspace, options->script, options->origins, error))
        return STATUS_TROUBLE;
    g_autoptr(Snapshot) last = workspace_snapshot(workspace);
    for (unsigned index = 0; index < (review_is_open(last) ? review_program_count(last) : 1);
         index++) {
        const Snapshot *program = review_is_open(last) ? review_program(last, index) : last;
        const bool has_races =
            program->examination && program->examination->verdict == VERDICT_RACES;
        if (!has_races && review_obstacle(program) != NULL) {
            unrace_fail(error, SAY_CLI_NO_VERDICT, review_obstacle(program));
            return STATUS_TROUBLE;
        }
    }
    return STATUS_SUCCESS;
}

static int run_screen(const Start *start, Workspace *workspace, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)start->options->decisions);
    g_strv_builder_addv(builder, (const char **)start->options->script);
    g_auto(GStrv) startup = g_strv_builder_end(builder);
    const int ending = screen_run(workspace, startup, error);
    if (ending > 0)
        interrupt_note(ending);
    return ending == 0 ? STATUS_SUCCESS : STATUS_TROUBLE;
}

int start_session(const Start *start, Workspace *workspace, GError **error)
{
    return (start->options->batch ? run_batch : run_screen)(start, workspace, error);
}

int subcommand_open(const Start *start, GError **error)
{
    g_autoptr(Workspace) workspace = start_workspace(start, start->files, error);
    if (workspace == NULL)
        return STATUS_TROUBLE;
    return start_session(start, workspace, error);
}
