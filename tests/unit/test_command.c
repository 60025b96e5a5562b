/* The commands, on a workspace whose races come from a saved report, so that nothing is run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "engine/workspace/commands/command.h"
#include "engine/workspace/commands/requirement.h"

/* Two kernels race on a `pick`, and the second on `total` too. */
static const char PROGRAM[] = "#include <cassert>\n"
                              "__global__ void first(const int *in, int *out) {\n"
                              "    __shared__ int pick;\n"
                              "    int mine = in[threadIdx.x];\n"
                              "    pick = mine;\n"
                              "    __syncthreads();\n"
                              "    out[threadIdx.x] = pick;\n"
                              "}\n"
                              "__global__ void second(const int *in, int *out) {\n"
                              "    __shared__ int pick, total;\n"
                              "    int mine = in[threadIdx.x];\n"
                              "    total += mine;\n"
                              "    __syncthreads();\n"
                              "    pick = mine;\n"
                              "    __syncthreads();\n"
                              "    out[threadIdx.x] = pick + total;\n"
                              "}\n"
                              "int main() { first<<<1, 64>>>(0, 0); second<<<1, 64>>>(0, 0); }\n";

#define RACE(kernel, line)                                                                         \
    "========= Error: Race reported between Write access at " kernel "+0x70 in two.cu:" line "\n"  \
    "=========     and Write access at " kernel "+0x70 in two.cu:" line                            \
    " [4 hazards]\n========= \n"

static const char REPORT[] = "========= COMPUTE-SANITIZER\n" RACE("first(const int *, int *)", "5")
    RACE("second(const int *, int *)", "12")
        RACE("second(const int *, int *)",
             "14") "========= RACECHECK SUMMARY: 3 hazards displayed (3 errors, 0 warnings)\n";

typedef struct {
    char *folder, *source;
    Settings settings;
    Workspace *workspace;
    Job *job;
} Session;

static int open_session(void **state)
{
    Session *session = *state = g_new0(Session, 1);
    session->folder = g_dir_make_tmp("test-command-XXXXXX", NULL);
    session->source = g_build_filename(session->folder, "two.cu", NULL);
    session->settings.log = g_build_filename(session->folder, "two.log", NULL);
    assert_true(g_file_set_contents(session->source, PROGRAM, -1, NULL));
    assert_true(g_file_set_contents(session->settings.log, REPORT, -1, NULL));
    g_autoptr(Sources) sources = sources_load((const char *[]){session->source, NULL}, NULL);
    session->workspace = workspace_new(sources, &session->settings, STRATEGY_ALL);
    session->job = job_new(NULL, NULL);
    return 0;
}

static int close_session(void **state)
{
    Session *session = *state;
    workspace_free(session->workspace);
    job_free(session->job);
    g_remove(session->settings.log);
    g_remove(session->source);
    g_rmdir(session->folder);
    g_free(session->settings.log);
    g_free(session->source);
    g_free(session->folder);
    g_free(session);
    return 0;
}

static Reply *reply_to(const Session *session, const char *line)
{
    g_autoptr(GError) error = NULL;
    Reply *reply = command_run(session->workspace, line, session->job, &error);
    if (reply == NULL)
        fail_msg("%s: %s", line, error->message);
    return reply;
}

static void assert_says(const Session *session, const char *line, const char *words)
{
    g_autoptr(Reply) reply = reply_to(session, line);
    if (strstr(reply->text->string->str, words) == NULL)
        fail_msg("%s: no \"%s\" in:\n%s", line, words, reply->text->string->str);
}

/* It must also leave the workspace as it was. */
static void assert_fails(const Session *session, const char *line, const char *words)
{
    g_autoptr(Snapshot) before = workspace_examined(session->workspace, session->job, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(command_run(session->workspace, line, session->job, &error));
    if (strstr(error->message, words) == NULL)
        fail_msg("%s: no \"%s\" in: %s", line, words, error->message);
    g_autoptr(Snapshot) after = workspace_snapshot(session->workspace);
    assert_ptr_equal(before, after);
}

static void assert_completes(const Session *session, const char *line, gsize start,
                             const char *words)
{
    g_autoptr(Snapshot) snapshot = workspace_examined(session->workspace, session->job, NULL);
    gsize found_start = 0;
    g_auto(GStrv) found = command_complete(snapshot, line, &found_start);
    g_autofree char *joined = g_strjoinv(" ", found);
    assert_string_equal(joined, words);
    assert_int_equal(found_start, start);
}

static void every_key_runs_its_own_command(void **state)
{
    g_autoptr(Snapshot) now = workspace_snapshot(((const Session *)*state)->workspace);
    g_autoptr(Snapshot) debugging = snapshot_copy(now);
    debugging->debugging = debug_view_new(now->sources);
    debugging->debugging->is_running = true;
    for (const Command *command = commands(); command->name != NULL; command++) {
        assert_ptr_equal(command_find(command->name, NULL), command);
        for (const char *key = command->keys; key != NULL && *key != '\0'; key++)
            if (!g_str_equal(command->name, "back")) /* its key is `break` but in a replay */
                assert_ptr_equal(
                    command_for_key(command->flags & COMMAND_DEBUGS ? debugging : now, *key),
                    command);
    }
}

static void a_requirement_may_be_typed_as_in_the_source(G_GNUC_UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {" a >= b ", "a >= b"},       {"assert(a >= b);", "a >= b"},  {"(a >= f(b))", "a >= f(b)"},
        {"(a) >= (b)", "(a) >= (b)"}, {"asserted(a)", "asserted(a)"}, {"((a)", "((a)"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *expression = requirement_unwrap(pairs[i][0]);
        assert_string_equal(expression, pairs[i][1]);
    }
}

static void mistakes_are_named_and_change_nothing(void **state)
{
    assert_fails(*state, "frobnicate", "no command `frobnicate`");
    assert_fails(*state, "un", "ambiguous: uncache, undo");
    assert_fails(*state, "cache", "usage: cache VAR");
    assert_fails(*state, "undo 2", "takes no argument");
    assert_fails(*state, "undo", "nothing to undo");
    assert_fails(*state, "race 4", "from 1 to 3");
    assert_fails(*state, "list 99", "from 1 to 18");
    assert_fails(*state, "cache other", "there are races on pick, total");
    assert_fails(*state, "keep pick best", "first|last|min|max|sum|own");
    assert_fails(*state, "strategy lock", "no strategy `lock`");
    assert_fails(*state, "forget", "no requirement");
    assert_fails(*state, "assert pick >= yours", "yours");
    assert_fails(*state, "assert pick > 0\n#include <x>", "one line");
}

static void a_slip_gets_a_suggestion(void **state)
{
    assert_fails(*state, "assert pick = mine", "did you mean ==, as in `pick == mine`?");
    assert_fails(*state, "assert pick => mine", "did you mean >=, as in `pick >= mine`?");
    assert_fails(*state, "assert pick >= mnie", "did you mean `mine`?");
    assert_fails(*state, "assert pick >= threadidx.x", "did you mean `threadIdx`?");
    assert_fails(*state, "cache totl", "did you mean `total`?");
    assert_fails(*state, "compair", "no command `compair`");
    assert_fails(*state, "explian", "did you mean `explain`?");
    assert_true(command_keeps_text(" assert(x = 1)"));
    assert_false(command_keeps_text("assert") || command_keeps_text("write! x"));
}

static void arguments_and_flags_are_steps_to_undo(void **state)
{
    const Session *session = *state;
    assert_says(session, "info races", "total");
    assert_fails(session, "set colour red", "usage: set args|flags");
    assert_fails(session, "set args 'open", "quot");
    assert_says(session, "set args 'two words' 3", "arguments are now: 'two words' 3");
    assert_says(session, "set flags -DN=4", "flags are now: -DN=4");
    const Settings *settings = examiner_settings(workspace_examiner(session->workspace));
    assert_string_equal(settings->arguments[0], "two words");
    assert_string_equal(settings->nvcc_flags[0], "-DN=4");
    assert_says(session, "undo", "set flags");
    assert_null(examiner_settings(workspace_examiner(session->workspace))->nvcc_flags);
}

static void completion_follows_the_command(void **state)
{
    assert_completes(*state, " un", 1, "uncache undo");
    assert_completes(*state, "help red", 5, "redo");
    assert_completes(*state, "i r", 2, "races requirements");
    assert_completes(*state, "cache ", 6, "first::pick second::pick total");
    assert_completes(*state, "cache sec", 6, "second::pick second::total");
    assert_completes(*state, "keep total m", 11, "max min");
    assert_completes(*state, "assert(pick>=mine", 13, "mine");
    assert_completes(*state, "write! tests/un", 7, "tests/unit/");
    assert_completes(*state, "nonsense ", 9, "");
}

static void a_requirement_finds_its_race(void **state)
{
    assert_says(*state, "assert total != 7", "race 2");
    assert_fails(*state, "assert pick >= mine", "write first::pick or second::pick");
    assert_says(*state, "assert second::pick >= mine", "race 3");
    assert_says(*state, "info requirements", "second::pick  1  assert(pick >= mine)");
    assert_says(*state, "diff", "+    assert(pick >= mine);");
}

static void requirements_can_be_changed_and_taken_back(void **state)
{
    assert_says(*state, "as pick >= mine", "untested");
    g_autoptr(Reply) offer = reply_to(*state, "amend");
    assert_int_equal(offer->action, ACTION_PROMPT);
    assert_string_equal(offer->line, "amend 1 pick >= mine");
    assert_says(*state, "amend 1 pick <= mine", "untested");
    assert_says(*state, "forget", "asks");
    assert_says(*state, "undo", "Undid `forget`");
    assert_says(*state, "info req", "assert(pick <= mine)");
    assert_says(*state, "undo", "amend");
    assert_says(*state, "info req", "assert(pick >= mine)");
    assert_says(*state, "redo", "amend");
    assert_says(*state, "uncache pick", "open");
    assert_fails(*state, "redo", "nothing to redo");
    assert_says(*state, "diff", "Nothing has been repaired");
}

static void try_goes_on_from_the_repair_that_is_shown(void **state)
{
    assert_says(*state, "cache total", "cache total");
    assert_says(*state, "try", "atomic");
    assert_says(*state, "try", "cache total");
    assert_says(*state, "strategy atomic", "atomic");
    assert_says(*state, "try", "cache total");
}

static void quitting_asks_about_unsaved_repairs(void **state)
{
    g_autoptr(Reply) at_once = reply_to(*state, "q");
    assert_int_equal(at_once->action, ACTION_QUIT);
    assert_says(*state, "pick", "asks");
    assert_says(*state, "accept 1", "untested");
    g_autoptr(Reply) question = reply_to(*state, "q");
    assert_int_equal(question->action, ACTION_ASK);
    g_autoptr(Reply) answer = reply_to(*state, question->line);
    assert_int_equal(answer->action, ACTION_QUIT);
}

static void the_script_holds_the_decisions_and_what_was_selected(void **state)
{
    const Session *session = *state;
    assert_says(session, "list", "W    5");
    workspace_select(session->workspace, 3);
    assert_says(session, "pi", "race 3");
    assert_fails(session, "accept 99", "suggestion");
    assert_says(session, "keep pick=max", "race 3");
    assert_string_equal(workspace_script(session->workspace), "race 3\npick\nkeep pick=max\n");
}

static void an_allowed_race_takes_no_decision(void **state)
{
    const Session *session = *state;
    g_autoptr(GString) text = g_string_new(PROGRAM);
    g_string_replace(text, "total += mine;", "total += mine; // unrace: allow total an estimate",
                     1);
    assert_true(g_file_set_contents(session->source, text->str, -1, NULL));
    assert_says(session, "check", "1 allowed");
    assert_fails(session, "cache total", "a comment allows it: an estimate");
    assert_says(session, "verify", "0 of 2 races repaired");
}

static void a_cancelled_search_keeps_the_decisions(void **state)
{
    const Session *session = *state;
    assert_says(session, "keep pick min", "untested");
    job_cancel(session->job);
    assert_fails(session, "auto", "ancelled");
}

static void a_file_changed_outside_is_noticed_and_kept(void **state)
{
    const Session *session = *state;
    assert_says(session, "keep pick min", "untested");
    assert_null(workspace_changed_file(session->workspace));
    assert_true(g_file_set_contents(session->source, "// mine\n", -1, NULL));
    assert_non_null(workspace_changed_file(session->workspace));
    assert_fails(session, "write!", "has changed on disk");
}

#define IN_SITTING(test) cmocka_unit_test_setup_teardown(test, open_session, close_session)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SITTING(every_key_runs_its_own_command),
        cmocka_unit_test(a_requirement_may_be_typed_as_in_the_source),
        IN_SITTING(mistakes_are_named_and_change_nothing),
        IN_SITTING(a_slip_gets_a_suggestion),
        IN_SITTING(arguments_and_flags_are_steps_to_undo),
        IN_SITTING(completion_follows_the_command),
        IN_SITTING(a_requirement_finds_its_race),
        IN_SITTING(requirements_can_be_changed_and_taken_back),
        IN_SITTING(try_goes_on_from_the_repair_that_is_shown),
        IN_SITTING(quitting_asks_about_unsaved_repairs),
        IN_SITTING(the_script_holds_the_decisions_and_what_was_selected),
        IN_SITTING(an_allowed_race_takes_no_decision),
        IN_SITTING(a_cancelled_search_keeps_the_decisions),
        IN_SITTING(a_file_changed_outside_is_noticed_and_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
