/* A supervisor is a forked process that stands between unrace and one program. It adopts the
 * program's orphans, and kills them all when the program ends or its socket to unrace closes, which
 * happens however unrace dies. It is the child of a threaded process, so it makes only system
 * calls. */
#include "engine/run/execute/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/model/error.h"

enum {
    LIFELINE = 3,              /* the supervisor's descriptor of its socket */
    GRACE_MILLISECONDS = 3000, /* after SIGTERM, in which a launcher withdraws its job */
    CANNOT_RUN = 127,
};

static _Noreturn void become_program(char *const *argv, const char *folder, bool foreground)
{
    if (!foreground)
        setpgid(0, 0);
    close(LIFELINE);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (folder == NULL || chdir(folder) == 0)
        execv(argv[0], argv);
    _exit(CANNOT_RUN);
}

/* Collects the children that have ended. Returns false if there are no others. */
static bool reap(pid_t program, int *status)
{
    int ending;
    pid_t child;
    while ((child = waitpid(-1, &ending, WNOHANG)) > 0)
        if (child == program)
            *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    return child == 0;
}

/* Whether a child changed before the time ran out or `lifeline` closed. */
static bool await_child(int signals, int lifeline, int milliseconds)
{
    struct pollfd watched[] = {{signals, POLLIN, 0}, {lifeline, POLLIN, 0}};
    struct signalfd_siginfo details;
    return poll(watched, 2, milliseconds) > 0 && watched[1].revents == 0 &&
           read(signals, &details, sizeof details) > 0;
}

/* Returns whether it found any. Their own children then become ours. */
static bool kill_children(void)
{
    char list[4096];
    const int file = open("/proc/thread-self/children", O_RDONLY);
    const ssize_t length = read(file, list, sizeof list);
    close(file);
    pid_t child = 0;
    for (ssize_t at = 0; at < length; at++) {
        if (list[at] != ' ') {
            child = child * 10 + (list[at] - '0');
        } else if (child > 0) {
            kill(child, SIGKILL);
            child = 0;
        }
    }
    return length > 0;
}

static int watch(pid_t program, SupervisorMode mode)
{
    const bool foreground = mode == SUPERVISOR_FOREGROUND;
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    const int signals = signalfd(-1, &child_ended, 0);
    const pid_t family = foreground ? program : -program;
    int status = -1;
    for (bool waits = true; waits && await_child(signals, LIFELINE, -1);)
        waits = reap(program, &status) && (status < 0 || mode == SUPERVISOR_PATIENT);
    if (status < 0) {
        kill(family, SIGTERM);
        while (reap(program, &status) && await_child(signals, -1, GRACE_MILLISECONDS))
            continue;
    }
    if (reap(program, &status) && (!foreground || status < 0))
        kill(family, SIGKILL);
    while (reap(program, &status) && kill_children() && await_child(signals, -1, 5000))
        continue;
    return status < 0 ? 128 + SIGKILL : status;
}

static _Noreturn void become_supervisor(char *const *argv, const char *folder, const int streams[3],
                                        int lifeline, SupervisorMode mode)
{
    const bool foreground = mode == SUPERVISOR_FOREGROUND;
    for (int stream = 0; stream < 3; stream++)
        dup2(streams[stream], stream);
    dup2(lifeline, LIFELINE);
    closefrom(LIFELINE + 1);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "keeper");
    if (!foreground)
        setsid();
    const pid_t program = fork();
    if (program == 0)
        become_program(argv, folder, foreground);
    if (program > 0 && !foreground)
        setpgid(program, program);
    _exit(program < 0 ? CANNOT_RUN : watch(program, mode));
}

static bool cannot_start(int cause, GError **error)
{
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, "cannot start a process: %s",
                g_strerror(cause));
    return false;
}

bool supervisor_start(Supervisor *supervisor, char *const *argv, const char *folder,
                      const int streams[3], SupervisorMode mode, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(errno, error);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t pid = fork();
    if (pid == 0)
        become_supervisor(argv, folder, streams, ends[1], mode);
    const int cause = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return cannot_start(cause, error);
    }
    *supervisor = (Supervisor){pid, ends[0]};
    return true;
}

bool supervisor_wait(const Supervisor *supervisor, int milliseconds)
{
    return poll(&(struct pollfd){supervisor->lifeline, POLLIN, 0}, 1, milliseconds) > 0;
}

int supervisor_finish(Supervisor *supervisor)
{
    shutdown(supervisor->lifeline, SHUT_WR);
    int ending = SIGKILL;
    while (waitpid(supervisor->pid, &ending, 0) < 0 && errno == EINTR)
        continue;
    close(supervisor->lifeline);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
}
