/* Launches, and what the host can ask or set about a kernel. */
#include "engine/model/names.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/budget/budget.h"
#include "engine/sim/children.h"
#include "engine/sim/finish.h"
#include "engine/sim/job.h"
#include "engine/sim/report.h"
#include "engine/sim/runtime/architecture.h"
#include "engine/sim/runtime/runtime.h"
#include "engine/sim/runtime/spoil.h"
#include "engine/sim/unset.h"

enum {
    MAX_NESTED_CONFIGURATIONS = 16, /* a launch's arguments may themselves launch kernels */
    ATTRIBUTE_COOPERATIVE = 2,
    ATTRIBUTE_CLUSTER_SIZE = 4,
    ATTRIBUTE_EARLY_START = 6,
    ATTRIBUTE_EARLY_EVENT = 7,
    ATTRIBUTE_COMPLETION_EVENT = 12,
    ATTRIBUTE_MAX_DYNAMIC_SIZE = 8,
    ATTRIBUTE_CLUSTER_WIDTH = 11, /* then its height and depth */
    ATTRIBUTE_LARGE_CLUSTERS = 14,
    REGISTERS = 32,             /* unknown before ptxas; few enough for any block size */
    MOST_MULTIPROCESSORS = 192, /* a cooperative grid may be sized for a real GPU */
};

/* cudaLaunchAttribute */
typedef struct {
    int id, padding, value[16];
} Attribute;

/* cudaLaunchConfig_t */
typedef struct {
    Index3 grid_size, block_size;
    size_t dynamic_size;
    Stream *stream;
    const Attribute *attributes;
    unsigned attribute_count;
} Configuration;

/* cudaFuncAttributes */
typedef struct {
    size_t shared_size, constant_size, local_size;
    int max_threads, registers, ptx_version, binary_version, cache_mode, max_dynamic_size;
    int others[24];
} KernelAttributes;

static _Thread_local Configuration configurations[MAX_NESTED_CONFIGURATIONS];
static _Thread_local const void *callers[MAX_NESTED_CONFIGURATIONS];
static _Thread_local unsigned configuration_count;
/* The <<<...>>> for which nvcc's stub is about to launch, or NULL. */
static _Thread_local const void *chevrons;

static unsigned max_threads(const Function *kernel)
{
    return kernel->max_threads ? kernel->max_threads : MAX_BLOCK_THREADS;
}

/* How many such blocks fit on one multiprocessor. */
static unsigned occupancy(Function *kernel, unsigned threads, size_t dynamic_size)
{
    const size_t shared_size = function_needs(kernel).shared_size + dynamic_size;
    if (threads == 0 || threads > max_threads(kernel))
        return 0;
    const Architecture own = architecture_of(kernel->unit->module->loader);
    return MIN(MIN(own.processor_blocks, own.processor_threads / round_up(threads, WARP_SIZE)),
               own.processor_shared_size / MAX(shared_size + own.reserved_shared_size, 1));
}

static Error check_job(const Runtime *runtime, const Job *job, bool has_stream, const void *caller)
{
    const char *problem = job_check(job), *name = names_plain(job->kernel->name);
    Error error = problem ? ERROR_INVALID_CONFIGURATION : SUCCESS;
    if (!problem && !has_stream) {
        problem = SAY_SIM_NO_STREAM;
        error = ERROR_INVALID_HANDLE;
    }
    if (!problem && job->is_cooperative &&
        index3_volume(job->grid_size) >
            (uint64_t)MOST_MULTIPROCESSORS *
                occupancy(job->kernel, index3_volume(job->block_size), job->dynamic_size)) {
        problem = SAY_SIM_GRID_NOT_RESIDENT;
        error = ERROR_COOPERATIVE_TOO_LARGE;
    }
    if (!problem || runtime->device->is_astray) /* then the shape may not be the real one */
        return error;
    const HostCall call = host_call(NULL, caller);
    report_host_fault(runtime->device->report, FAULT_LAUNCH,
                      loader_locate(runtime->device->loader, &call), name, SAY_SIM_LAUNCH_FAILED,
                      name, problem);
    return error;
}

static Index3 cluster_size_in(const Configuration *configuration, Index3 otherwise)
{
    for (unsigned index = 0; index < configuration->attribute_count; index++) {
        const int *value = configuration->attributes[index].value;
        if (configuration->attributes[index].id == ATTRIBUTE_CLUSTER_SIZE)
            return (Index3){value[0], value[1], value[2]};
    }
    return otherwise;
}

/* The data are a Job, and then its parameters. */
static Error run_launch(Request request, const void *data)
{
    static const Error errors[] = {
        [ENDING_ASSERT] = ERROR_ASSERT, [ENDING_TRAP] = ERROR_LAUNCH_FAILURE};
    g_autoptr(Runtime) runtime = runtime_enter();
    g_autoptr(Job) job = g_memdup2(data, sizeof *job);
    job->parameters =
        g_memdup2((const Job *)data + 1, job->parameter_rows * sizeof *job->parameters);
    const Function *kernel = job->kernel;
    request.is_launch = true;
    Work *queued = streams_enqueue(runtime, request);
    job->starts_early = queued && runtime->device->horizons.early;
    exposure_lift(runtime->exposure);
    const Error error = check_job(runtime, job, queued != NULL, request.return_address);
    const unsigned launches = runtime->device->launches;
    const Ending ending = error || !budget_admits(runtime->device, job)
                              ? ENDING_WELL
                              : job_run(runtime->device, g_steal_pointer(&job), queued);
    spoil_results(&runtime->device->memory, names_plain(kernel->name), launches);
    unset_flush(runtime->device);
    if (ending == ENDING_GAVE_UP)
        device_exit(runtime->device, SIM_EXIT_GAVE_UP);
    runtime->pending = runtime->pending ? runtime->pending : errors[ending];
    return runtime_result(runtime, error);
}

static Error launch(Request request, const void *handle, Configuration configuration,
                    void *const *arguments, bool is_cooperative)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    if (chevrons)
        request.return_address = g_steal_pointer(&chevrons);
    Function *kernel = runtime_kernel(runtime, handle);
    if (!kernel)
        return runtime_result(runtime, ERROR_INVALID_FUNCTION);
    g_autoptr(Job) job = job_new(kernel, configuration.grid_size, configuration.block_size,
                                 configuration.dynamic_size);
    job->is_cooperative = is_cooperative;
    job->cluster_size = cluster_size_in(&configuration, job->cluster_size);
    for (unsigned index = 0; index < kernel->parameters->len; index++) {
        const Slot *slot = &g_array_index(kernel->parameters, Slot, index);
        memcpy(job->parameters + slot->start.row, arguments[index], slot->size);
    }
    g_autoptr(GByteArray) data =
        g_byte_array_append(g_byte_array_new(), (uint8_t *)job, sizeof *job);
    g_byte_array_append(data, (uint8_t *)job->parameters,
                        job->parameter_rows * sizeof *job->parameters);
    return streams_defer(request, NODE_KERNEL, run_launch, data->data, data->len)
               ? runtime_result(runtime, SUCCESS)
               : run_launch(request, data->data);
}

Error launches_start(Request request, const void *handle, Index3 grid_size, Index3 block_size,
                     size_t dynamic_size, void **arguments)
{
    return launch(request, handle,
                  (Configuration){grid_size, block_size, .dynamic_size = dynamic_size}, arguments,
                  false);
}

#define PLAIN_LAUNCH(name, is_cooperative)                                                         \
    STREAM_API(name,                                                                               \
               (const void *handle, Index3 grid_size, Index3 block_size, void **arguments,         \
                size_t dynamic_size, const Stream *stream),                                        \
               stream,                                                                             \
               launch(request, handle,                                                             \
                      (Configuration){grid_size, block_size, .dynamic_size = dynamic_size},        \
                      arguments, is_cooperative))

PLAIN_LAUNCH(cudaLaunchKernel, false);
PLAIN_LAUNCH(__cudaLaunchKernel, false);
PLAIN_LAUNCH(cudaLaunchCooperativeKernel, true);

static Error launch_with_attributes(Request request, const Configuration *configuration,
                                    const void *handle, void **arguments)
{
    bool is_cooperative = false;
    for (unsigned index = 0; index < configuration->attribute_count; index++) {
        const Attribute *attribute = &configuration->attributes[index];
        is_cooperative |= attribute->id == ATTRIBUTE_COOPERATIVE && attribute->value[0];
        request.starts_early |= attribute->id == ATTRIBUTE_EARLY_START && attribute->value[0];
        if (attribute->id == ATTRIBUTE_EARLY_EVENT || attribute->id == ATTRIBUTE_COMPLETION_EVENT)
            runtime_give_up(SAY_SIM_EARLY_EVENTS);
    }
    return launch(request, handle, *configuration, arguments, is_cooperative);
}

STREAM_API(cudaLaunchKernelExC,
           (const Configuration *configuration, const void *handle, void **arguments),
           configuration->stream,
           launch_with_attributes(request, configuration, handle, arguments));

API(__cudaPushCallConfiguration, Index3 grid_size, Index3 block_size, size_t dynamic_size,
    Stream *stream)
{
    if (configuration_count == MAX_NESTED_CONFIGURATIONS)
        runtime_give_up(SAY_SIM_NESTED_LAUNCHES);
    callers[configuration_count] = __builtin_return_address(0);
    configurations[configuration_count++] =
        (Configuration){grid_size, block_size, dynamic_size, .stream = stream};
    return SUCCESS;
}

API(__cudaPopCallConfiguration, Index3 *grid_size, Index3 *block_size, size_t *dynamic_size,
    Stream **stream)
{
    if (configuration_count == 0)
        return ERROR_MISSING_CONFIGURATION;
    const Configuration *configuration = &configurations[--configuration_count];
    chevrons = callers[configuration_count];
    *grid_size = configuration->grid_size;
    *block_size = configuration->block_size;
    *dynamic_size = configuration->dynamic_size;
    *stream = configuration->stream;
    return SUCCESS;
}

API(cudaGetKernel, const void **kernel, const void *handle)
{
    *kernel = handle;
    return SUCCESS;
}
API_ALIAS(__cudaGetKernel, cudaGetKernel);

API(cudaFuncGetAttributes, KernelAttributes *attributes, const void *handle)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Function *kernel = runtime_kernel(runtime, handle);
    if (!kernel)
        return runtime_result(runtime, ERROR_INVALID_FUNCTION);
    const size_t shared_size = function_needs(kernel).shared_size;
    *attributes = (KernelAttributes){
        .shared_size = shared_size,
        .max_threads = (int)max_threads(kernel),
        .registers = REGISTERS,
        .ptx_version = (int)kernel->unit->architecture,
        .binary_version = (int)architecture_of(runtime->device->loader).number,
        .max_dynamic_size = (int)MAX(DEFAULT_SHARED_SIZE - shared_size, kernel->max_dynamic_size),
    };
    return runtime_result(runtime, SUCCESS);
}

API(cudaFuncSetAttribute, const void *handle, int attribute, unsigned value)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Function *kernel = runtime_kernel(runtime, handle);
    if (kernel && attribute == ATTRIBUTE_LARGE_CLUSTERS)
        kernel->allows_large_clusters = value;
    if (kernel && attribute >= ATTRIBUTE_CLUSTER_WIDTH && attribute < ATTRIBUTE_LARGE_CLUSTERS)
        kernel->cluster_size[attribute - ATTRIBUTE_CLUSTER_WIDTH] = value;
    if (!kernel || attribute != ATTRIBUTE_MAX_DYNAMIC_SIZE)
        return runtime_result(runtime, kernel ? SUCCESS : ERROR_INVALID_FUNCTION);
    if (value + function_needs(kernel).shared_size >
        architecture_of(runtime->device->loader).max_shared_size)
        return runtime_result(runtime, ERROR_INVALID_VALUE);
    kernel->max_dynamic_size = value;
    return runtime_result(runtime, SUCCESS);
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *handle,
    unsigned threads, size_t dynamic_size)
{
    g_autoptr(Runtime) runtime = runtime_enter();
    Function *kernel = runtime_kernel(runtime, handle);
    *blocks = kernel ? (int)occupancy(kernel, threads, dynamic_size) : 0;
    return runtime_result(runtime, kernel ? SUCCESS : ERROR_INVALID_FUNCTION);
}
API_ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
          cudaOccupancyMaxActiveBlocksPerMultiprocessor);

API(cudaOccupancyMaxPotentialClusterSize, int *size)
{
    *size = MULTIPROCESSORS;
    return runtime_succeed();
}

API(cudaOccupancyMaxActiveClusters, int *count, UNUSED const void *handle,
    const Configuration *configuration)
{
    const uint64_t size = index3_volume(cluster_size_in(configuration, (Index3){1, 1, 1}));
    *count = (int)MAX(MULTIPROCESSORS / MAX(size, 1), 1);
    return runtime_succeed();
}
