/* Child processes: their limits, and that nothing they fork survives them. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "engine/model/error.h"
#include "engine/run/execute/process.h"
#include "tests/unit/support/folder.h"

static Process *shell(const char *script)
{
    Process *process = process_new(g_get_current_dir(), "testing");
    process_add(process, "sh", "-c", script, NULL);
    return process;
}

static void run(Process *process)
{
    g_autoptr(Job) job = job_new(NULL, NULL);
    assert_true(process_run(process, job, NULL));
}

static void expect_gone(const Process *process)
{
    g_autoptr(GString) output = process_read(process, "output");
    const pid_t pid = (pid_t)strtol(output->str, NULL, 10);
    assert_true(pid > 0);
    assert_int_equal(kill(pid, 0), -1);
    assert_int_equal(errno, ESRCH);
}

static void passes_words_input_and_status(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("cat; echo \"$0 $GREETING\" >&2; exit 3");
    process_add(process, "$(not run)", NULL);
    process_set(process, "GREETING=%s", "a b");
    process->input = g_strdup(folder_write("in", "data"));
    run(process);
    assert_int_equal(process->status, 3);
    folder_expect("output", "data");
    folder_expect("errors", "$(not run) a b\n");
}

static void a_signal_shows_in_the_status(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("kill -SEGV $$");
    run(process);
    assert_int_equal(process->status, 128 + SIGSEGV);
}

static void a_daemon_dies_with_its_parent(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("(setsid sh -c 'echo $$; exec sleep 600' &); "
                                       "until [ -s output ]; do sleep 0.01; done");
    run(process);
    assert_true(process_succeeded(process));
    expect_gone(process);
}

static void the_time_limit_stops_one_that_ignores_signals(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("trap '' TERM; echo $$; exec sleep 600");
    process->time_limit = 1;
    run(process);
    assert_int_equal(process->end, PROCESS_OUT_OF_TIME);
    expect_gone(process);
}

static void endless_output_is_stopped(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("head -c 70000000 /dev/zero; sleep 600");
    run(process);
    assert_int_equal(process->end, PROCESS_TOO_MUCH_OUTPUT);
}

static char *some_progress(const Process *process)
{
    g_autoptr(GString) output = process_read(process, "output");
    return output->len > 0 ? g_strdup("under way") : NULL;
}

static void cancel_once_under_way(JobEvent event, const char *text, void *data)
{
    if (event == JOB_PROGRESS && strcmp(text, "testing: under way") == 0)
        job_cancel(*(Job **)data);
}

static void cancelling_stops_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(Process) process = shell("echo $$; exec sleep 600");
    process->progress = some_progress;
    g_autoptr(Job) job = job_new(cancel_once_under_way, &job);
    g_autoptr(GError) error = NULL;
    assert_false(process_run(process, job, &error));
    assert_int_equal(error->code, UNRACE_ERROR_CANCELLED);
    expect_gone(process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(passes_words_input_and_status),
        folder_test(a_signal_shows_in_the_status),
        folder_test(a_daemon_dies_with_its_parent),
        folder_test(the_time_limit_stops_one_that_ignores_signals),
        folder_test(endless_output_is_stopped),
        folder_test(cancelling_stops_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
