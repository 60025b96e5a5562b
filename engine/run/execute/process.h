/* One command to run, described as data so that it can run here or be sent elsewhere (remote.h).
 * Whatever it prints or records goes to files in a folder of its own. */
#pragma once

#include "engine/run/job.h"

enum {
    PROCESS_OUTPUT_LIMIT = 64 << 20 /* bytes, on each of its two streams */
};

typedef enum {
    PROCESS_NOT_RUN,
    PROCESS_EXITED,
    PROCESS_OUT_OF_TIME,
    PROCESS_TOO_MUCH_OUTPUT,
} ProcessEnd;

typedef struct Process Process;
struct Process {
    char *label;            /* what it is doing, for people: "building" */
    char *results;          /* its folder; the streams are the files "output" and "errors" */
    GPtrArray *prefix;      /* char *: a command that starts it, and ends with "env"; or none */
    GPtrArray *words;       /* char *; the first is looked for on the PATH that it is given */
    GPtrArray *environment; /* char *: changes to ours, as arguments of env(1) */
    char *folder;           /* where it runs; our own folder if NULL */
    char *input;            /* the file that is its standard input; none if NULL */
    unsigned time_limit;    /* seconds; none if 0 */
    bool pass_through;      /* it gets our standard streams, unless it has `input` */
    bool unlimited_output;
    bool awaits_orphans; /* what it leaves running may finish, rather than be killed at once */
    /* Asked now and then for a few words on how far it is, which the caller frees; or NULL. */
    char *(*progress)(const Process *process);
    void *data;         /* for that */
    bool logs_progress; /* each new answer also goes to the job's log */

    ProcessEnd end;
    int status; /* 128 + the signal if it was killed */
};

/* Takes `results`, the path of an existing folder. */
Process *process_new(char *results, const char *label);
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

void process_add(Process *process, const char *word, ...) G_GNUC_NULL_TERMINATED;
void process_add_printf(Process *process, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `words` may be NULL. */
void process_add_all(Process *process, const char *const *words);
/* Sets a variable; the format spells "NAME=value". */
void process_set(Process *process, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps a variable of ours from it; process_set() still counts. */
void process_unset(Process *process, const char *name);

/* Runs it here to its end. Fails only if it cannot be started or the job is cancelled. */
bool process_run(Process *process, Job *job, GError **error);
bool process_succeeded(const Process *process);

/* The path of a file among its results. */
char *process_path(const Process *process, const char *name);
/* That file's contents, up to the output limit; empty if it is missing. */
GString *process_read(const Process *process, const char *name);
/* The end of what it printed, to quote in a message. */
char *process_last_words(const Process *process);
