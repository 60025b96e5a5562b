/* Notes each launch and whether it ran, without making the program wait for any. racecheck says
 * "0 hazards" just the same of a kernel that was never launched, was refused or crashed. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/probe/probe.h"

enum {
    THREADS_A_SECOND = 1 << 19
};

int cudaDeviceSynchronize(void);
int cudaFuncGetName(const char **name, const void *function);
const char *cudaGetErrorString(int status);

static atomic_bool has_launched, may_be_running;

bool witness_is_wanted(void)
{
    return getenv(PROBE_ENV_WITNESS) != NULL;
}

void witness_status(ProbeKind kind, const char *kernel, int status)
{
    report_write((ProbeRecord){.kind = kind, .number = status}, kernel,
                 RUNTIME(cudaGetErrorString)(status), NULL);
}

void witness_end(void)
{
    const int status =
        atomic_exchange(&may_be_running, false) ? RUNTIME(cudaDeviceSynchronize)() : 0;
    if (status != 0)
        witness_status(PROBE_ENDING, NULL, status);
}

static void end_over_budget(void)
{
    report_write((ProbeRecord){.kind = PROBE_OVER_BUDGET}, NULL, NULL, NULL);
    _exit(0);
}

static void *keep_time(void *seconds)
{
    for (unsigned left = strtoul(seconds, NULL, 10); left > 0;)
        left = sleep(left);
    end_over_budget();
    return NULL;
}

/* racecheck's time goes with the threads that have shared memory. */
void witness_afford(const void *function, Shape shape)
{
    static atomic_bool is_timed;
    static _Atomic uint64_t threads;
    char *seconds = getenv(PROBE_ENV_BUDGET);
    Attributes attributes = {0};
    pthread_t timer;
    if (seconds == NULL || !witness_is_wanted() ||
        RUNTIME(cudaFuncGetAttributes)(&attributes, function) != 0)
        return;
    if (attributes.shared_bytes + shape.shared_bytes > 0)
        threads += dim3_volume(shape.grid) * dim3_volume(shape.block);
    if (threads > strtoul(seconds, NULL, 10) * THREADS_A_SECOND) {
        RUNTIME(cudaDeviceSynchronize)();
        end_over_budget();
    }
    if (!atomic_exchange(&is_timed, true))
        pthread_create(&timer, NULL, keep_time, seconds);
}

void witness_launch(const void *function, Shape shape, int status)
{
    const char *kernel = NULL;
    if (RUNTIME(cudaFuncGetName) != NULL) /* from CUDA 12.3 */
        RUNTIME(cudaFuncGetName)(&kernel, function);
    if (status != 0) {
        witness_status(PROBE_REFUSAL, kernel, status);
        return;
    }
    report_write(probe_launch_record(PROBE_LAUNCH, shape), kernel, NULL, NULL);
    may_be_running = true;
    if (!atomic_exchange(&has_launched, true))
        atexit(witness_end); /* this late, it runs before the runtime takes itself down */
}
