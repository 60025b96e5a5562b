/* The one Runtime of the process, and its errors. */
#include "engine/sim/runtime/runtime.h"

#include "engine/report/sentences/simulator.h"
#include "engine/sim/finish.h"
#include "engine/sim/settings.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HANDLE_SPACING = 1 << 16
};

static GRecMutex lock;
static Runtime state;
static char *closed_pages; /* that handles point to */
static _Thread_local Error last_error;
static _Thread_local unsigned depth; /* of this thread's calls to runtime_enter() */
static bool is_forked;               /* a child of fork() must not finish its parent's records */

static const struct {
    Error error;
    const char *name, *text;
} errors[] = {
    {SUCCESS, "cudaSuccess", "no error"},
    {ERROR_INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"},
    {ERROR_MEMORY_ALLOCATION, "cudaErrorMemoryAllocation", "out of memory"},
    {ERROR_INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration",
     "invalid configuration argument"},
    {ERROR_INVALID_PITCH, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {ERROR_INVALID_SYMBOL, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {ERROR_INVALID_DIRECTION, "cudaErrorInvalidMemcpyDirection",
     "invalid copy direction for memcpy"},
    {ERROR_MISSING_CONFIGURATION, "cudaErrorMissingConfiguration",
     "__global__ function call is not configured"},
    {ERROR_INVALID_FUNCTION, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {ERROR_INVALID_DEVICE, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {ERROR_INVALID_HANDLE, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {ERROR_NOT_READY, "cudaErrorNotReady", "device not ready"},
    {ERROR_ILLEGAL_ADDRESS, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
    {ERROR_ASSERT, "cudaErrorAssert", "device-side assert triggered"},
    {ERROR_ALREADY_REGISTERED, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {ERROR_NOT_REGISTERED, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {ERROR_MISALIGNED_ADDRESS, "cudaErrorMisalignedAddress", "misaligned address"},
    {ERROR_LAUNCH_FAILURE, "cudaErrorLaunchFailure", "unspecified launch failure"},
    {ERROR_COOPERATIVE_TOO_LARGE, "cudaErrorCooperativeLaunchTooLarge",
     "too many blocks in cooperative launch"},
    {ERROR_CAPTURE_UNSUPPORTED, "cudaErrorStreamCaptureUnsupported",
     "operation not permitted when stream is capturing"},
    {ERROR_CAPTURE_UNMATCHED, "cudaErrorStreamCaptureUnmatched",
     "the capture was not initiated in this stream"},
    {ERROR_CAPTURE_UNJOINED, "cudaErrorStreamCaptureUnjoined",
     "capturing stream has unjoined work"},
    {ERROR_GRAPH_UPDATE, "cudaErrorGraphExecUpdateFailure", "the graph could not be updated"},
};

static void finish(void)
{
    if (is_forked)
        return;
    g_autoptr(Runtime) runtime = runtime_enter();
    exposure_lift(runtime->exposure);
    device_finish(runtime->device);
}

static void note_fork(void)
{
    is_forked = true;
}

static Ruling judge(const Trap *trap)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (closed_pages && trap->address - (uintptr_t)closed_pages < WINDOW_SIZE)
        runtime_give_up(NULL);
    return exposure_judge(runtime->exposure, trap);
}

const void *runtime_new_handle(void *settings)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (!closed_pages)
        closed_pages =
            mmap(NULL, WINDOW_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (closed_pages == MAP_FAILED)
        runtime_give_up(SAY_SIM_BLAS_ADDRESS_SPACE);
    char *handle = closed_pages;
    while (g_hash_table_contains(runtime->handles, handle))
        handle += HANDLE_SPACING;
    g_hash_table_insert(runtime->handles, handle, settings);
    traps_install(judge);
    return handle;
}

bool runtime_is_cuda_13(void)
{
    return !dlsym(RTLD_NEXT, "cudaGetDeviceProperties_v2");
}

static void start(void)
{
    Device *device = device_new();
    Threads *threads = threads_new(&device->horizons);
    state = (Runtime){.symbols = g_hash_table_new(NULL, NULL),
                      .threads = threads,
                      .exposure = exposure_new(device, threads, judge),
                      .streams = streams_new(),
                      .handles = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .arrays = g_hash_table_new_full(NULL, NULL, g_free, NULL)};
    state.device = device;
    threads_self(threads);
    pthread_atfork(NULL, NULL, note_fork);
    atexit(finish);
}

Runtime *runtime_enter(void)
{
    traps_suspend();
    depth++;
    g_rec_mutex_lock(&lock);
    if (!state.device)
        start();
    exposure_begin(state.exposure);
    return &state;
}

void runtime_leave(Runtime *runtime)
{
    if (depth == 1)
        exposure_arm(runtime->exposure);
    g_rec_mutex_unlock(&lock);
    depth--;
    traps_resume();
}

const Runtime *runtime_outside(void)
{
    return state.device && depth == 0 && !is_forked ? &state : NULL;
}

bool runtime_has_started(void)
{
    return state.device != NULL;
}

Error runtime_result(const Runtime *runtime, Error error)
{
    error = runtime->sticky ? runtime->sticky : error;
    last_error = error ? error : last_error;
    return error;
}

Error runtime_wait(Runtime *runtime, Error error)
{
    device_flush_output(runtime->device);
    runtime->sticky = runtime->sticky ? runtime->sticky : runtime->pending;
    return runtime_result(runtime, error);
}

Error runtime_succeed(void)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    return runtime_result(runtime, SUCCESS);
}

void runtime_forget_errors(Runtime *runtime)
{
    runtime->pending = runtime->sticky = last_error = SUCCESS;
}

API(cudaPeekAtLastError, void)
{
    return last_error;
}

API(cudaGetLastError, void)
{
    const Error error = last_error;
    last_error = SUCCESS;
    return error;
}

EXPORTED const char *cudaGetErrorName(Error error);
EXPORTED const char *cudaGetErrorString(Error error);

static const char *describe(Error error, bool by_name)
{
    for (size_t index = 0; index < G_N_ELEMENTS(errors); index++)
        if (errors[index].error == error)
            return by_name ? errors[index].name : errors[index].text;
    return "unrecognized error code";
}

const char *cudaGetErrorName(Error error)
{
    return describe(error, true);
}

const char *cudaGetErrorString(Error error)
{
    return describe(error, false);
}
