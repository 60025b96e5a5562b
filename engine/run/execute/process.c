/* A process is started through env(1), which sets its variables and searches its PATH, under a
 * supervisor. Its streams are plain files, so waiting needs no pipes: we look at the clock, the
 * files' sizes and the job a few times a second. */
#include "engine/run/execute/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/run/execute/scratch.h"
#include "engine/run/execute/supervisor.h"

enum {
    TICK_MILLISECONDS = 40,
    TICKS_BETWEEN_REPORTS = 10,
    QUOTED_LINES = 12,
    QUOTED_BYTES = 2000,
};

Process *process_new(char *results, const char *label)
{
    Process *process = g_new0(Process, 1);
    process->label = g_strdup(label);
    process->results = results;
    process->prefix = g_ptr_array_new_with_free_func(g_free);
    process->words = g_ptr_array_new_with_free_func(g_free);
    process->environment = g_ptr_array_new_with_free_func(g_free);
    return process;
}

void process_free(Process *process)
{
    g_free(process->label);
    g_free(process->results);
    g_ptr_array_unref(process->prefix);
    g_ptr_array_unref(process->words);
    g_ptr_array_unref(process->environment);
    g_free(process->folder);
    g_free(process->input);
    g_free(process);
}

void process_add(Process *process, const char *word, ...)
{
    va_list words;
    va_start(words, word);
    for (; word != NULL; word = va_arg(words, const char *))
        g_ptr_array_add(process->words, g_strdup(word));
    va_end(words);
}

void process_add_printf(Process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(process->words, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void process_add_all(Process *process, const char *const *words)
{
    for (; words != NULL && *words != NULL; words++)
        process_add(process, *words, NULL);
}

void process_set(Process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(process->environment, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void process_unset(Process *process, const char *name)
{
    g_ptr_array_insert(process->environment, 0, g_strconcat("--unset=", name, NULL));
}

char *process_path(const Process *process, const char *name)
{
    return g_build_filename(process->results, name, NULL);
}

static void log_command(const Process *process, Job *job)
{
    g_autoptr(GString) line = g_string_new("$");
    FOR_EACH (const char, word, process->words) {
        g_autofree char *quoted = scratch_is_plain(word) ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, " %s", quoted);
    }
    job_log(job, line->str);
}

static int open_stream(const Process *process, int stream, GError **error)
{
    if (process->pass_through && (stream != STDIN_FILENO || process->input == NULL))
        return fcntl(stream, F_DUPFD_CLOEXEC, 3);
    g_autofree char *path = stream == STDIN_FILENO
                                ? g_strdup(process->input != NULL ? process->input : "/dev/null")
                                : process_path(process, stream == 1 ? "output" : "errors");
    const int mode = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const int file = open(path, mode | O_CLOEXEC, 0600);
    const char *cause = g_strerror(errno);
    if (file < 0 && (stream == STDIN_FILENO || scratch_has_room(g_get_tmp_dir(), cause, error)))
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_INPUT, "%s: %s", path, cause);
    return file;
}

static bool printed_too_much(const Process *process, const int streams[3])
{
    struct stat about;
    for (int stream = 1; stream < 3 && !process->pass_through; stream++)
        if (fstat(streams[stream], &about) == 0 && about.st_size > PROCESS_OUTPUT_LIMIT)
            return !process->unlimited_output;
    return false;
}

static void report(const Process *process, GString *latest, Job *job)
{
    g_autofree char *words = process->progress != NULL ? process->progress(process) : NULL;
    if (words == NULL || strcmp(words, latest->str) == 0)
        return;
    g_string_assign(latest, words);
    job_progress(job, "%s: %s", process->label, words);
    if (process->logs_progress)
        job_log(job, words);
}

static ProcessEnd await_end(const Process *process, const Supervisor *supervisor,
                            const int streams[3], Job *job)
{
    const gint64 deadline = g_get_monotonic_time() + (gint64)process->time_limit * G_USEC_PER_SEC;
    g_autoptr(GString) latest = g_string_new(NULL);
    for (unsigned tick = 1;; tick++) {
        const bool ended = supervisor_wait(supervisor, TICK_MILLISECONDS);
        if (printed_too_much(process, streams))
            return PROCESS_TOO_MUCH_OUTPUT;
        if (ended || job_cancelled(job, NULL))
            return PROCESS_EXITED;
        if (process->time_limit > 0 && g_get_monotonic_time() > deadline)
            return PROCESS_OUT_OF_TIME;
        if (tick % TICKS_BETWEEN_REPORTS == 0)
            report(process, latest, job);
    }
}

static bool run_with_streams(Process *process, const int streams[3], Job *job, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "/usr/bin/env");
    g_ptr_array_extend(argv, process->prefix, NULL, NULL);
    g_ptr_array_extend(argv, process->environment, NULL, NULL);
    g_ptr_array_extend(argv, process->words, NULL, NULL);
    g_ptr_array_add(argv, NULL);
    const SupervisorMode mode = process->pass_through     ? SUPERVISOR_FOREGROUND
                                : process->awaits_orphans ? SUPERVISOR_PATIENT
                                                          : SUPERVISOR_BACKGROUND;
    Supervisor supervisor;
    if (!supervisor_start(&supervisor, (char **)argv->pdata, process->folder, streams, mode, error))
        return false;
    process->end = await_end(process, &supervisor, streams, job);
    process->status = supervisor_finish(&supervisor);
    return !job_cancelled(job, error);
}

bool process_run(Process *process, Job *job, GError **error)
{
    if (job_cancelled(job, error))
        return false;
    job_progress(job, "%s", process->label);
    log_command(process, job);
    int streams[3];
    int opened = 0;
    g_autoptr(GError) failure = NULL;
    for (; opened < 3 && failure == NULL; opened++)
        streams[opened] = open_stream(process, opened, &failure);
    const bool ran = failure == NULL && run_with_streams(process, streams, job, &failure);
    while (opened-- > 0)
        if (streams[opened] >= 0)
            close(streams[opened]);
    if (!ran)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ran;
}

bool process_succeeded(const Process *process)
{
    return process->end == PROCESS_EXITED && process->status == 0;
}

GString *process_read(const Process *process, const char *name)
{
    g_autofree char *path = process_path(process, name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file == NULL)
        return g_string_new(NULL);
    return g_string_new_len(g_mapped_file_get_contents(file),
                            MIN(g_mapped_file_get_length(file), PROCESS_OUTPUT_LIMIT));
}

char *process_last_words(const Process *process)
{
    g_autoptr(GString) errors = process_read(process, "errors");
    g_autoptr(GString) output = process_read(process, "output");
    const char *text = g_strchomp(errors->len > 0 ? errors->str : output->str);
    const char *end = text + strlen(text);
    const char *start = end;
    for (int lines = 0; start > text && end - start < QUOTED_BYTES; start--)
        if (start[-1] == '\n' && ++lines == QUOTED_LINES)
            break;
    return g_strdup(start);
}
