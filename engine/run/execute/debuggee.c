/* The process runs nothing of the user's but device code, so it needs neither a layer nor a
 * supervisor: it ends when its socket closes. A session of its own keeps Ctrl-C from it. */
#include "engine/run/execute/debuggee.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/report/sentences/debugger.h"
#include "engine/run/build/mirror.h"
#include "engine/run/build/toolchain.h"

enum {
    TICK_MILLISECONDS = 40
};

struct Debuggee {
    pid_t process; /* or 0 */
    int socket;
};

static bool spawn(Debuggee *debuggee, const char *const *words, const char *architecture)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), SIM_ENV_RECORDS);
    if (architecture != NULL)
        environment = g_environ_setenv(environment, SIM_ENV_ARCHITECTURE, architecture, TRUE);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int failure = posix_spawn(&debuggee->process, words[0], &streams, &attributes,
                                    (char **)words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    close(ends[1]);
    debuggee->socket = ends[0];
    errno = failure;
    return failure == 0;
}

static bool receive_all(const Debuggee *debuggee, void *data, size_t size)
{
    for (ssize_t got = 0; size > 0; size -= got, data = (char *)data + got)
        if ((got = TEMP_FAILURE_RETRY(read(debuggee->socket, data, size))) <= 0)
            return false;
    return true;
}

static GVariant *receive(const Debuggee *debuggee, const char *type, GError **error)
{
    uint64_t size = 0;
    g_autofree void *data =
        receive_all(debuggee, &size, sizeof size) ? g_try_malloc(size + 1) : NULL;
    if (data == NULL || !receive_all(debuggee, data, size)) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, SAY_DEBUG_LOST);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), size);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE));
}

Debuggee *debuggee_start(Runner *runner, const Sources *sources, const char *capture,
                         ThreadId *shape, Job *job, GError **error)
{
    const char *program = toolchain_library(SIM_REPLAY_PROGRAM, error);
    g_autofree char *code =
        program != NULL ? runner_device_code(runner, sources, job, error) : NULL;
    if (code == NULL)
        return NULL;
    g_autoptr(Debuggee) debuggee = g_new(Debuggee, 1);
    *debuggee = (Debuggee){.socket = -1};
    if (!spawn(debuggee, (const char *[]){program, DEBUG_OPTION, capture, code, NULL},
               runner_architecture(runner, sources))) {
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, "%s: %s", program, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GVariant) greeting = receive(debuggee, DEBUG_GREETING, error);
    if (greeting == NULL)
        return NULL;
    const char *problem;
    g_variant_get(greeting, "(^&ay" RECORD_THREAD ")", &problem, &shape->block.x, &shape->block.y,
                  &shape->block.z, &shape->thread.x, &shape->thread.y, &shape->thread.z);
    if (*problem == '\0')
        return g_steal_pointer(&debuggee);
    g_set_error_literal(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, problem);
    return NULL;
}

void debuggee_free(Debuggee *debuggee)
{
    close(debuggee->socket);
    if (debuggee->process > 0) {
        kill(debuggee->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(debuggee->process, NULL, 0));
    }
    g_free(debuggee);
}

GVariant *debuggee_ask(Debuggee *debuggee, const DebugRequest *request, unsigned seconds, Job *job,
                       GError **error)
{
    static const DebugRequest interrupt = {.verb = DEBUG_INTERRUPT};
    const gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
    send(debuggee->socket, request, sizeof *request, MSG_NOSIGNAL);
    struct pollfd answer = {.fd = debuggee->socket, .events = POLLIN};
    while (request->verb == DEBUG_MOVE && poll(&answer, 1, TICK_MILLISECONDS) <= 0) {
        if (request->move.until > 0 && job_cancelled(job, error))
            return NULL;
        if (request->move.until == 0 &&
            (job_cancelled(job, NULL) || g_get_monotonic_time() > deadline)) {
            send(debuggee->socket, &interrupt, sizeof interrupt, MSG_NOSIGNAL);
            break;
        }
    }
    return receive(debuggee, debug_reply_type(request->verb), error);
}

Place debuggee_place(GVariant *place)
{
    const char *file, *function;
    Place own = {0};
    g_variant_get(place, "(^&ay^&ayuu)", &file, &function, &own.line, &own.column);
    g_autoptr(GString) path = g_string_new(file);
    mirror_restore(path);
    own.file = *file != '\0' ? sources_path(path->str) : NULL;
    own.function = g_intern_string(function);
    return own;
}
