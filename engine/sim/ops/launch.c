/* Launches from the device. The caller asks for a buffer, stores the parameters in it, and hands it
 * back; the job then waits among the grid's children. */
#include "engine/report/sentences/simulator.h"
#include "engine/sim/job.h"
#include "engine/sim/ops/caller.h"
#include "engine/sim/report.h"

enum {
    PER_THREAD_STREAM = 2, /* lower handles mean the block's stream */
    TAIL_LAUNCH_STREAM = 3,
    FIRE_AND_FORGET_STREAM = 4,
    ERROR_BAD_CONFIGURATION = 9,
};

/* The first handle of a stream that device code makes. Below it, a block's stream is twice the
 * number of its first thread, and a thread's is one more than twice its own. */
#define FIRST_NAMED_STREAM (1ULL << 33)

/* What precedes the parameters in the buffer of a launch from the device. */
typedef struct {
    uint64_t kernel;
    Index3 grid_size, block_size;
    uint64_t dynamic_size;
    uint64_t padding[3];
} LaunchHeader;

static Index3 size_argument(const Caller *caller, unsigned index)
{
    const uint64_t pair = caller_argument(caller, index);
    return (Index3){pair, pair >> 32, caller_argument_row(caller, index, 1)};
}

uint64_t launch_prepare(const Caller *caller)
{
    Device *device = caller_device(caller);
    const Function *kernel = loader_function_at(device->loader, caller_argument(caller, 0));
    if (!kernel || !kernel->is_kernel || !function_is_defined(kernel))
        return 0;
    const LaunchHeader header = {kernel->address, size_argument(caller, 1),
                                 size_argument(caller, 2),
                                 .dynamic_size = caller_argument(caller, 3)};
    const Region *region = memory_allocate(&device->memory, REGION_HEAP,
                                           sizeof header + kernel->rows * sizeof(uint64_t));
    if (!region)
        return 0;
    memcpy(region->data, &header, sizeof header);
    return region->address + sizeof header;
}

static Job *job_from(const Device *device, const uint8_t *buffer)
{
    LaunchHeader header;
    memcpy(&header, buffer, sizeof header);
    Function *kernel = loader_function_at(device->loader, header.kernel);
    if (!kernel)
        return NULL;
    Job *job = job_new(kernel, header.grid_size, header.block_size, header.dynamic_size);
    size_t offset = sizeof header;
    for (unsigned index = 0; index < kernel->parameters->len; index++) {
        const Slot *slot = &g_array_index(kernel->parameters, Slot, index);
        offset = round_up(offset, slot->alignment);
        memcpy(job->parameters + slot->start.row, buffer + offset, slot->size);
        offset += slot->size;
    }
    return job;
}

static uint64_t new_stream(const Caller *caller)
{
    return FIRST_NAMED_STREAM + caller_device(caller)->streams++;
}

static uint64_t stream_of(const Caller *caller, uint64_t handle)
{
    switch (handle) {
    case PER_THREAD_STREAM:
        return 2ULL * (caller->warp->thread + caller->lane) + 1;
    case TAIL_LAUNCH_STREAM:
        return TAIL_STREAM;
    case FIRE_AND_FORGET_STREAM:
        return new_stream(caller);
    default:
        return handle < PER_THREAD_STREAM ? 2ULL * caller->warp->block->thread : handle;
    }
}

static uint64_t launch_in(const Caller *caller, uint64_t handle)
{
    Device *device = caller_device(caller);
    Region *region = memory_find(&device->memory, caller_argument(caller, 0));
    if (!region || region->kind != REGION_HEAP ||
        region->address + sizeof(LaunchHeader) != caller_argument(caller, 0))
        return ERROR_BAD_CONFIGURATION;
    g_autoptr(Job) job = job_from(device, region->data);
    memory_release(&device->memory, region);
    const char *problem = job ? job_check(job) : SAY_SIM_DAMAGED_PARAMETERS;
    if (problem) {
        report_fault(caller->warp, caller->instruction, caller->lane, FAULT_LAUNCH,
                     SAY_SIM_CHILD_LAUNCH_FAILED, problem);
        return ERROR_BAD_CONFIGURATION;
    }
    job->stream = stream_of(caller, handle);
    if (job->stream != TAIL_STREAM)
        order_arrive(caller->warp, only_lane(caller->lane), &job->known);
    g_ptr_array_add(caller->warp->grid->children, g_steal_pointer(&job));
    return 0;
}

uint64_t launch_start(const Caller *caller)
{
    return launch_in(caller, caller_argument(caller, 1));
}

uint64_t launch_start_per_thread(const Caller *caller)
{
    return launch_in(caller,
                     caller_argument(caller, 1) ? caller_argument(caller, 1) : PER_THREAD_STREAM);
}

uint64_t launch_create_stream(const Caller *caller)
{
    caller_give(caller, new_stream(caller));
    return 0;
}
