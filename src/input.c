/* A copy has no name on any disk, and ends with us; the runs open it through /proc. */
#include "src/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/error.h"
#include "engine/report/sentences/command_line.h"

enum {
    MAX_INPUT_BYTES = 1 << 30
};

static void share(Settings *settings, int file)
{
    g_free(settings->input);
    settings->input = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
}

static bool share_copy(Settings *settings, int stream, GError **error)
{
    const int copy = memfd_create("input", MFD_CLOEXEC);
    char piece[1 << 16];
    ssize_t length = -1;
    for (gsize total = 0; copy >= 0 && (length = read(stream, piece, sizeof piece)) > 0;) {
        total += length;
        if (total > MAX_INPUT_BYTES)
            return unrace_fail(error, SAY_CLI_INPUT_TOO_LARGE);
        if (write(copy, piece, length) != length)
            break;
    }
    if (length != 0)
        return unrace_fail(error, SAY_CLI_INPUT_NOT_KEPT, g_strerror(errno));
    share(settings, copy);
    return true;
}

/* `< FILE` is enough to give the program its input. A pipe might never end, so it must be named. */
bool input_share(Settings *settings, GError **error)
{
    struct stat about;
    if (settings->input == NULL || g_str_equal(settings->input, "-")) {
        if (fstat(STDIN_FILENO, &about) != 0 || !S_ISREG(about.st_mode))
            return settings->input == NULL || share_copy(settings, STDIN_FILENO, error);
        share(settings, STDIN_FILENO);
        return true;
    }
    const int file = open(settings->input, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return unrace_fail(error, "%s: %s", settings->input, g_strerror(errno));
    const bool is_pipe = fstat(file, &about) == 0 && S_ISFIFO(about.st_mode);
    const bool shared = !is_pipe || share_copy(settings, file, error);
    close(file);
    return shared;
}
