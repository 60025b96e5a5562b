/* The scratch folder goes out as a tar file on standard input, with a script that is remote.sh and
 * one quoted line for each process. The results come back on standard output in base64, between
 * marker lines, since login scripts and launchers print there too. No name or argument of the
 * user's is ever on the command line that ssh hands to the other shell. */
#include "engine/run/execute/remote.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/model/each.h"
#include "engine/model/error.h"
#include "engine/run/embed.h"

EMBED_TEXT(remote_script, "engine/run/execute/remote.sh");

enum {
    TIMED_OUT = 124, /* timeout(1)'s status */
    NEWS_BYTES = 1 << 16,
};

bool remote_is_set(const Settings *settings)
{
    return settings->remote != NULL || settings->launcher != NULL;
}

char *remote_name(const Settings *settings)
{
    if (settings->remote != NULL)
        return g_strdup(settings->remote);
    return g_strndup(settings->launcher, strcspn(settings->launcher, " \t"));
}

static void append_word(GString *script, const char *word, const BuildFolder *build_folder)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_autoptr(GString) text = g_string_new(quoted);
    g_string_replace(text, scratch_path(build_folder->scratch), "'\"$root\"'", 0);
    g_string_append_printf(script, " %s", text->str);
}

static void append_step(GString *script, const Process *process, const BuildFolder *build_folder)
{
    g_string_append(script, "step");
    append_word(script, process->label, build_folder);
    append_word(script, process->results, build_folder);
    append_word(script, process->folder != NULL ? process->folder : process->results, build_folder);
    append_word(script, process->input != NULL ? process->input : "/dev/null", build_folder);
    g_string_append_printf(script, " %u", process->time_limit);
    FOR_EACH (const char, word, process->prefix)
        append_word(script, word, build_folder);
    FOR_EACH (const char, setting, process->environment)
        append_word(script, setting, build_folder);
    FOR_EACH (const char, word, process->words)
        append_word(script, word, build_folder);
}

static bool write_script(const BuildFolder *build_folder, const GPtrArray *builds,
                         const GPtrArray *runs, const GPtrArray *needs, GError **error)
{
    g_autoptr(GString) script = g_string_new(remote_script);
    g_string_append(script, "work() {\n");
    FOR_EACH (const Process, build, builds) {
        append_step(script, build, build_folder);
        g_string_append(script, " &\n");
    }
    g_string_append(script, "wait\n");
    for (unsigned index = 0; runs != NULL && index < runs->len; index++) {
        const Process *needed = needs->pdata[index];
        if (needed != NULL) {
            g_string_append(script, "succeeded");
            append_word(script, needed->results, build_folder);
            g_string_append(script, " && ");
        }
        append_step(script, runs->pdata[index], build_folder);
        g_string_append_c(script, '\n');
    }
    g_string_append(script, "}\nserve\n");
    g_autofree char *path = g_build_filename(scratch_path(build_folder->scratch), "trip.sh", NULL);
    return scratch_write(path, script->str, script->len, 0600, error);
}

static bool run_tar(Scratch *post, const char *label, const char *action, const char *archive,
                    const BuildFolder *build_folder, Job *job, GError **error)
{
    g_autoptr(Process) tar = process_new(scratch_folder(post, "tar"), label);
    const bool packing = action[0] == 'c';
    process_add(tar, "tar", action, archive, "-C", scratch_path(build_folder->scratch),
                packing ? "." : "--no-same-owner", NULL);
    if (!process_run(tar, job, error))
        return false;
    g_autofree char *words = process_last_words(tar);
    if (!process_succeeded(tar))
        g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, "%s failed: %s", label, words);
    return process_succeeded(tar);
}

/* The shell command that receives the parcel, through the launcher if there is one. */
static char *receiver(const Settings *settings, goffset size)
{
    g_autofree char *unpack = g_strdup_printf(
        "d=$(mktemp -d -t unrace-scratch-XXXXXX) && cd \"$d\" && head -c %" G_GOFFSET_FORMAT
        " | tar xzf - --no-same-owner --warning=no-timestamp && exec sh trip.sh; rm -rf \"$d\"",
        size);
    g_autofree char *quoted = g_shell_quote(unpack);
    return g_strdup_printf("%s sh -c %s", settings->launcher != NULL ? settings->launcher : "",
                           quoted);
}

/* Stops a launcher when its input ends. A running job gets a second to see that end and clean up,
 * since Slurm answers a signal with SIGKILL. A queued one reads nothing, so the parcel waits in an
 * unlinked file: behind a full pipe the end would never be seen. */
static char *stopped_by_hang_up(const char *command, goffset size)
{
    return g_strdup_printf("f=$(mktemp) && exec 3>\"$f\" 4<\"$f\" && rm \"$f\" && "
                           "head -c %" G_GOFFSET_FORMAT " >&3 && "
                           "{ cat <&4 & cat; exec >&-; sleep 1; kill 0; } | { %s; kill 0; }",
                           size, command);
}

/* The command here that takes the parcel on its standard input. */
static char *carrier(const Settings *settings, goffset size)
{
    g_autofree char *command = receiver(settings, size);
    g_autofree char *watched =
        settings->launcher != NULL ? stopped_by_hang_up(command, size) : g_strdup(command);
    g_autofree char *inner = g_shell_quote(watched);
    g_autofree char *shell = g_strconcat("sh -c ", inner, NULL);
    if (settings->remote == NULL)
        return g_strconcat("setsid -w ", shell, NULL); /* out of reach of the signal that cancels */
    g_autofree char *outer = g_shell_quote(shell);
    g_autofree char *host = g_shell_quote(settings->remote);
    return g_strdup_printf("ssh -T -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15 "
                           "-- %s %s",
                           host, outer);
}

/* The rest of the line that starts with the last `marker` in `text`; or NULL. */
static char *last_marked(const char *text, gssize length, const char *marker)
{
    const char *line = g_strrstr_len(text, length, marker);
    if (line == NULL)
        return NULL;
    return g_strndup(line + strlen(marker), strcspn(line + strlen(marker), "\r\n"));
}

static char *latest_news(const Process *trip)
{
    g_autoptr(GString) output = process_read(trip, "output");
    char *step = last_marked(output->str, MIN(output->len, NEWS_BYTES), "unrace:step ");
    if (step != NULL)
        return step;
    g_autoptr(GString) errors = process_read(trip, "errors");
    const char *line = strrchr(g_strchomp(errors->str), '\n');
    if (errors->str[0] == '\0')
        return g_strdup("waiting to start");
    return g_strconcat("waiting (", line != NULL ? line + 1 : errors->str, ")", NULL);
}

/* tail keeps the pipe open after the parcel, and ends when its reader does. */
static Process *trip_new(Scratch *post, const Settings *settings, const char *parcel)
{
    struct stat about = {0};
    stat(parcel, &about);
    g_autofree char *name = remote_name(settings);
    g_autofree char *label = g_strconcat(settings->remote != NULL ? "on " : "through ", name, NULL);
    g_autofree char *command = carrier(settings, about.st_size);
    g_autofree char *line = g_strdup_printf("tail -c +1 -s 0.1 -f %s | %s", parcel, command);
    Process *trip = process_new(scratch_folder(post, "trip"), label);
    process_add(trip, "sh", "-c", line, NULL);
    trip->unlimited_output = true;
    trip->progress = latest_news;
    trip->logs_progress = true;
    return trip;
}

static bool report_failure(const Process *trip, const Settings *settings, bool started,
                           GError **error)
{
    g_autofree char *name = remote_name(settings);
    g_autoptr(GString) errors = process_read(trip, "errors");
    g_autofree char *words = errors->len > 0 || !started ? process_last_words(trip) : g_strdup("");
    const char *format = settings->remote != NULL
                             ? (started ? "lost the connection to" : "cannot run a job on")
                             : (started ? "lost the job started by" : "cannot run a job through");
    g_set_error(error, UNRACE_ERROR, UNRACE_ERROR_TOOL, "%s %s%s%s", format, name,
                *words != '\0' ? ": " : "", words);
    return false;
}

static bool save_results(const Process *trip, const Settings *settings, const char *archive,
                         GError **error)
{
    static const char START[] = "unrace:results\n";
    g_autofree char *path = process_path(trip, "output");
    g_autofree char *output = NULL;
    if (!g_file_get_contents(path, &output, NULL, error))
        return false;
    char *start = strstr(output, START);
    char *end = start != NULL ? strstr(start, "unrace:end") : NULL;
    if (end == NULL || end <= start + sizeof START)
        return report_failure(trip, settings, strstr(output, "unrace:root ") != NULL, error);
    *end = '\0';
    gsize length = 0;
    const guchar *bytes = g_base64_decode_inplace(start + strlen(START), &length);
    return scratch_write(archive, (const char *)bytes, length, 0600, error);
}

static void read_ending(Process *process)
{
    g_autoptr(GString) status = process_read(process, "status");
    if (status->len == 0)
        return;
    g_autoptr(GString) output = process_read(process, "output");
    g_autoptr(GString) errors = process_read(process, "errors");
    process->status = (int)strtol(status->str, NULL, 10);
    if (MAX(output->len, errors->len) >= PROCESS_OUTPUT_LIMIT)
        process->end = PROCESS_TOO_MUCH_OUTPUT;
    else
        process->end = process->status == TIMED_OUT ? PROCESS_OUT_OF_TIME : PROCESS_EXITED;
}

bool remote_run(const BuildFolder *build_folder, const GPtrArray *builds, const GPtrArray *runs,
                const GPtrArray *needs, Job *job, GError **error)
{
    g_autoptr(Scratch) post = scratch_new(error);
    if (post == NULL || !write_script(build_folder, builds, runs, needs, error))
        return false;
    g_autofree char *parcel = g_build_filename(scratch_path(post), "parcel.tar.gz", NULL);
    if (!run_tar(post, "packing", "czf", parcel, build_folder, job, error))
        return false;
    g_autoptr(Process) trip = trip_new(post, build_folder->settings, parcel);
    if (!process_run(trip, job, error) ||
        !save_results(trip, build_folder->settings, parcel, error) ||
        !run_tar(post, "unpacking", "xzf", parcel, build_folder, job, error))
        return false;
    FOR_EACH (Process, build, builds)
        read_ending(build);
    for (unsigned index = 0; runs != NULL && index < runs->len; index++)
        read_ending(runs->pdata[index]);
    return true;
}
