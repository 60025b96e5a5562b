/* Notes each launch and whether it ran, without making the program wait for any. racecheck says
 * "0 hazards" just the same of a kernel that was never launched, was refused or crashed. */
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/probe/probe.h"

int cudaDeviceSynchronize(void);
int cudaFuncGetName(const char **name, const void *function);
const char *cudaGetErrorString(int status);

static atomic_bool has_launched, may_be_running;

bool witness_is_wanted(void)
{
    return getenv(PROBE_ENV_WITNESS) != NULL;
}

static void write_failure(ProbeKind kind, const char *kernel, int status)
{
    report_write((ProbeRecord){.kind = kind, .number = status}, kernel,
                 RUNTIME(cudaGetErrorString)(status), NULL);
}

void witness_end(void)
{
    const int status =
        atomic_exchange(&may_be_running, false) ? RUNTIME(cudaDeviceSynchronize)() : 0;
    if (status != 0)
        write_failure(PROBE_ENDING, NULL, status);
}

void witness_launch(const void *function, Dim3 grid, Dim3 block, int status)
{
    const char *kernel = NULL;
    if (RUNTIME(cudaFuncGetName) != NULL) /* from CUDA 12.3 */
        RUNTIME(cudaFuncGetName)(&kernel, function);
    if (status != 0) {
        write_failure(PROBE_REFUSAL, kernel, status);
        return;
    }
    report_write((ProbeRecord){.kind = PROBE_LAUNCH,
                               .grid = {grid.x, grid.y, grid.z},
                               .block = {block.x, block.y, block.z}},
                 kernel, NULL, NULL);
    may_be_running = true;
    if (!atomic_exchange(&has_launched, true))
        atexit(witness_end); /* this late, it runs before the runtime takes itself down */
}
