/* Each command gets a thread and a Job of its own. The thread touches only the fields under the
 * lock and its own result, which the screen's thread reads after joining it. Selections wait in the
 * same queue as commands, so that fast typing can never aim a command at the wrong race. */
#include "ui/worker.h"

#include <string.h>

enum {
    QUIET_MICROSECONDS = 80 * 1000, /* a command this quick shows no progress */
    LOG_ENTRY_LIMIT = 64 * 1024,
};

/* A command line, or else a selection. */
typedef struct {
    char *line;
    unsigned race;
} Task;

struct Worker {
    Workspace *workspace;
    GQueue waiting; /* Task */
    GThread *thread;
    Job *job;
    Result *result;
    gint64 started;

    GMutex lock;
    char *progress;
    Text *log;
    bool ended;
};

void result_free(Result *result)
{
    g_free(result->line);
    g_clear_pointer(&result->reply, reply_free);
    g_clear_error(&result->error);
    g_free(result);
}

static void task_free(void *data)
{
    Task *task = data;
    g_free(task->line);
    g_free(task);
}

static Task *task_new(const char *line, unsigned race)
{
    Task task = {g_strdup(line), race};
    return g_memdup2(&task, sizeof task);
}

Worker *worker_new(Workspace *workspace)
{
    Worker *worker = g_new0(Worker, 1);
    worker->workspace = workspace;
    worker->log = text_new();
    g_mutex_init(&worker->lock);
    return worker;
}

void worker_free(Worker *worker)
{
    worker_cancel(worker);
    if (worker->thread) {
        g_thread_join(worker->thread);
        job_free(worker->job);
        result_free(worker->result);
    }
    g_queue_clear_full(&worker->waiting, task_free);
    g_mutex_clear(&worker->lock);
    g_free(worker->progress);
    text_free(worker->log);
    g_free(worker);
}

void worker_submit(Worker *worker, const char *line)
{
    g_queue_push_tail(&worker->waiting, task_new(line, 0));
}

void worker_submit_first(Worker *worker, const char *line)
{
    g_queue_push_head(&worker->waiting, task_new(line, 0));
}

void worker_select(Worker *worker, unsigned number)
{
    g_queue_push_tail(&worker->waiting, task_new(NULL, number));
}

/* The last selection that still waits, or 0. */
static unsigned waiting_selection(const Worker *worker)
{
    for (const GList *link = worker->waiting.tail; link; link = link->prev)
        if (((const Task *)link->data)->race != 0)
            return ((const Task *)link->data)->race;
    return 0;
}

void worker_drop_waiting(Worker *worker)
{
    unsigned race = waiting_selection(worker);
    g_queue_clear_full(&worker->waiting, task_free);
    if (race != 0)
        worker_select(worker, race);
}

void worker_cancel(Worker *worker)
{
    worker_drop_waiting(worker);
    if (worker->thread)
        job_cancel(worker->job);
}

static Text *log_entry(const char *bytes)
{
    Text *entry = text_new();
    gsize length = strlen(bytes);
    text_add_bytes(entry, STYLE_PLAIN, bytes, MIN(length, LOG_ENTRY_LIMIT));
    if (length > LOG_ENTRY_LIMIT)
        text_add(entry, STYLE_FAINT, "… and %zu more bytes", length - LOG_ENTRY_LIMIT);
    if (length > 0 && !g_str_has_suffix(entry->string->str, "\n"))
        text_add(entry, STYLE_PLAIN, "\n");
    return entry;
}

static void on_job_event(JobEvent event, const char *words, void *data)
{
    Worker *worker = data;
    g_autoptr(Text) entry = event != JOB_PROGRESS ? log_entry(words) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    if (entry) {
        text_append(worker->log, entry);
    } else {
        g_free(worker->progress);
        worker->progress = g_strdup(words);
    }
    g_main_context_wakeup(NULL);
}

static void *work(void *data)
{
    Worker *worker = data;
    Result *result = worker->result;
    result->reply = command_run(worker->workspace, result->line, worker->job, &result->error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->ended = true;
    g_main_context_wakeup(NULL);
    return NULL;
}

static void start_command(Worker *worker, const char *line)
{
    worker->result = g_new0(Result, 1);
    worker->result->line = g_strdup(line);
    worker->job = job_new(on_job_event, worker);
    worker->started = g_get_monotonic_time();
    worker->ended = false;
    g_clear_pointer(&worker->progress, g_free);
    text_add(worker->log, STYLE_STRONG, "(unrace) %s\n", line);
    worker->thread = g_thread_new("command", work, worker);
}

void worker_start(Worker *worker)
{
    while (!worker->thread && !g_queue_is_empty(&worker->waiting)) {
        Task *task = g_queue_pop_head(&worker->waiting);
        if (task->line)
            start_command(worker, task->line);
        else
            workspace_select(worker->workspace, task->race);
        task_free(task);
    }
}

static bool has_ended(Worker *worker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    return worker->ended;
}

Result *worker_collect(Worker *worker)
{
    if (!worker->thread || !has_ended(worker))
        return NULL;
    g_thread_join(g_steal_pointer(&worker->thread));
    g_clear_pointer(&worker->job, job_free);
    return g_steal_pointer(&worker->result);
}

Text *worker_take_log(Worker *worker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    Text *log = worker->log;
    worker->log = text_new();
    return log;
}

bool worker_busy(const Worker *worker)
{
    return worker->thread != NULL;
}

char *worker_progress(Worker *worker)
{
    gint64 elapsed = g_get_monotonic_time() - worker->started;
    if (!worker->thread || elapsed < QUIET_MICROSECONDS)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    static const char spinner[] = "|/-\\";
    return g_strdup_printf("%c %s (%d s)", spinner[elapsed / (G_USEC_PER_SEC / 8) % 4],
                           worker->progress ? worker->progress : worker->result->line,
                           (int)(elapsed / G_USEC_PER_SEC));
}

Snapshot *worker_snapshot(Worker *worker)
{
    g_autoptr(Snapshot) latest = workspace_snapshot(worker->workspace);
    unsigned race = waiting_selection(worker);
    if (race == latest->selected || !snapshot_race(latest, race))
        return g_steal_pointer(&latest);
    Snapshot *ahead = snapshot_copy(latest);
    ahead->selected = race;
    return ahead;
}
