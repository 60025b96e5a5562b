/* A signal handler can reach only globals, so here are the two that the command line has. */
#include "src/interrupt.h"

#include <signal.h>

static Job *_Atomic current_job;
static volatile sig_atomic_t received;

void interrupt_note(int number)
{
    Job *job = current_job;
    if (received == 0)
        received = number;
    if (job != NULL)
        job_cancel(job);
}

/* Unlike SIG_IGN, a handler is not passed on to the user's program. */
static void let_write_fail(G_GNUC_UNUSED int number)
{
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction previous;
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    if (sigaction(number, NULL, &previous) == 0 && previous.sa_handler != SIG_IGN) /* nohup */
        sigaction(number, &action, NULL);
}

void interrupt_cancel(Job *job)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    current_job = job;
    for (unsigned i = 0; i < G_N_ELEMENTS(fatal); i++)
        handle(fatal[i], interrupt_note);
    handle(SIGXFSZ, let_write_fail);
}

void interrupt_raise(void)
{
    if (received == 0)
        return;
    signal(received, SIG_DFL);
    raise(received);
}
