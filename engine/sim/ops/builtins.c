/* Stand-ins for the device functions that the driver or the device runtime would supply. Each is
 * written for one lane, and takes the place of the call. */
#include <stdio.h>

#include "engine/model/names.h"
#include "engine/sim/ops/batch.h"
#include "engine/sim/ops/forms.h"
#include "engine/sim/ops/print.h"
#include "engine/sim/report.h"

enum {
    PER_THREAD_STREAM = 2, /* lower handles mean the block's stream */
    TAIL_LAUNCH_STREAM = 3,
    FIRE_AND_FORGET_STREAM = 4,
    ERROR_NO_MEMORY = 2,
    ERROR_BAD_CONFIGURATION = 9,
    MAX_UNFLUSHED_OUTPUT = 1 << 20,
};

/* The handles of streams that device code makes. Below are the numbers of threads. */
#define FIRST_NAMED_STREAM (1ULL << 33)

typedef struct {
    Warp *warp;
    const Instruction *instruction;
    unsigned lane;
} Caller;

/* What precedes the parameters in the buffer of a launch from the device. */
typedef struct {
    uint64_t kernel;
    Index3 grid_size, block_size;
    uint64_t dynamic_size;
    uint64_t padding[3];
} LaunchHeader;

static uint64_t argument_row(const Caller *caller, unsigned index, unsigned row)
{
    const Call *call = caller->instruction->call;
    if (index >= call->argument_count || row >= slot_rows(&call->arguments[index]))
        return 0;
    const Slot *slot = &call->arguments[index];
    return caller->warp->banks[BANK_FRAME][slot->start.row + row].lane[caller->lane] &
           low_bits(8 * (slot->size - row * sizeof(uint64_t)));
}

static uint64_t argument(const Caller *caller, unsigned index)
{
    return argument_row(caller, index, 0);
}

static char *string_argument(const Caller *caller, unsigned index)
{
    return print_read_string(caller->warp, caller->lane, argument(caller, index));
}

static Index3 size_argument(const Caller *caller, unsigned index)
{
    const uint64_t pair = argument(caller, index);
    return (Index3){pair, pair >> 32, argument_row(caller, index, 1)};
}

static Device *device_of(const Caller *caller)
{
    return caller->warp->grid->device;
}

/* Stores through the first argument. */
static void give(const Caller *caller, uint64_t value)
{
    uint8_t *target = lane_memory(caller->warp, caller->lane, argument(caller, 0), sizeof value);
    if (target)
        store_bytes(target, sizeof value, value);
}

static uint64_t print(const Caller *caller)
{
    Device *device = device_of(caller);
    g_autofree char *format = string_argument(caller, 0);
    g_autoptr(GString) note = g_string_new(NULL);
    const bool is_note = g_str_has_prefix(format, OUTCOME_NOTE_PREFIX);
    const unsigned taken = print_format(is_note ? note : device->printed, caller->warp,
                                        caller->lane, format, argument(caller, 1));
    if (is_note)
        report_write(device->report, RECORD_NOTE,
                     g_variant_new("(^ay)", g_strchomp(note->str + strlen(OUTCOME_NOTE_PREFIX))));
    if (device->printed->len > MAX_UNFLUSHED_OUTPUT)
        device_flush_output(device);
    return taken;
}

/* The thread goes on, so that the races after the assert are found too. */
static uint64_t fail_assert(const Caller *caller)
{
    Warp *warp = caller->warp;
    g_autofree char *expression = string_argument(caller, 0);
    grid_fail(warp->grid, ENDING_ASSERT);
    if (!report_fault(warp, caller->instruction, caller->lane, FAULT_ASSERT, "%s", expression))
        return 0;
    g_autofree char *file = string_argument(caller, 1), *function = string_argument(caller, 3);
    const ThreadId id = grid_thread_id(warp->grid, warp->thread + caller->lane);
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            file, (unsigned)argument(caller, 2), function, id.block.x, id.block.y, id.block.z,
            id.thread.x, id.thread.y, id.thread.z, expression);
    return 0;
}

static uint64_t heap_allocate(const Caller *caller, uint64_t size)
{
    const Region *region = memory_allocate(&device_of(caller)->memory, REGION_HEAP, MAX(size, 1));
    return region ? region->address : 0;
}

static uint64_t allocate(const Caller *caller)
{
    return heap_allocate(caller, argument(caller, 0));
}

static uint64_t allocate_through(const Caller *caller)
{
    const uint64_t address = heap_allocate(caller, argument(caller, 1));
    give(caller, address);
    return address ? 0 : ERROR_NO_MEMORY;
}

static uint64_t release(const Caller *caller)
{
    Memory *memory = &device_of(caller)->memory;
    const uint64_t address = argument(caller, 0);
    Region *region = memory_find(memory, address);
    if (region && region->kind == REGION_HEAP && region->address == address)
        memory_release(memory, region);
    else if (address)
        report_fault(caller->warp, caller->instruction, caller->lane, FAULT_BAD_ACCESS,
                     "a thread frees memory that device code has not allocated");
    return 0;
}

static uint64_t prepare_launch(const Caller *caller)
{
    Device *device = device_of(caller);
    const Function *kernel = loader_function_at(device->loader, argument(caller, 0));
    if (!kernel || !kernel->is_kernel || !function_is_defined(kernel))
        return 0;
    const LaunchHeader header = {kernel->address, size_argument(caller, 1),
                                 size_argument(caller, 2), .dynamic_size = argument(caller, 3)};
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
    return FIRST_NAMED_STREAM + device_of(caller)->streams++;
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
    Device *device = device_of(caller);
    Region *region = memory_find(&device->memory, argument(caller, 0));
    if (!region || region->kind != REGION_HEAP ||
        region->address + sizeof(LaunchHeader) != argument(caller, 0))
        return ERROR_BAD_CONFIGURATION;
    g_autoptr(Job) job = job_from(device, region->data);
    memory_release(&device->memory, region);
    const char *problem = job ? job_check(job) : "its parameters are damaged";
    if (problem) {
        report_fault(caller->warp, caller->instruction, caller->lane, FAULT_LAUNCH,
                     "a launch from the device failed: %s", problem);
        return ERROR_BAD_CONFIGURATION;
    }
    job->stream = stream_of(caller, handle);
    if (job->stream != TAIL_STREAM)
        order_arrive(caller->warp, only_lane(caller->lane), &job->known);
    g_ptr_array_add(caller->warp->grid->children, g_steal_pointer(&job));
    return 0;
}

static uint64_t launch(const Caller *caller)
{
    return launch_in(caller, argument(caller, 1));
}

static uint64_t launch_per_thread(const Caller *caller)
{
    return launch_in(caller, argument(caller, 1) ? argument(caller, 1) : PER_THREAD_STREAM);
}

static uint64_t create_stream(const Caller *caller)
{
    give(caller, new_stream(caller));
    return 0;
}

static uint64_t succeed(G_GNUC_UNUSED const Caller *caller)
{
    return 0;
}

static const struct {
    const char *name;
    uint64_t (*run)(const Caller *caller);
} builtins[] = {
    {"vprintf", print},
    {"__assertfail", fail_assert},
    {"malloc", allocate},
    {"__nv_aligned_device_malloc", allocate},
    {"free", release},
    {"__cudaCDP2GetParameterBufferV2", prepare_launch},
    {"__cudaCDP2LaunchDeviceV2", launch},
    {"__cudaCDP2LaunchDeviceV2_ptsz", launch_per_thread},
    {"__cudaCDP2Malloc", allocate_through},
    {"__cudaCDP2Free", release},
    {"__cudaCDP2StreamCreateWithFlags", create_stream},
    {"__cudaCDP2StreamDestroy", succeed},
    {"__cudaCDP2GetLastError", succeed},
    {"__cudaCDP2PeekAtLastError", succeed},
};

static const Instruction *run_builtin(Warp *warp, const Instruction *instruction)
{
    const Slot *result = &instruction->call->result;
    FOR_EACH_LANE (lane, warp->active) {
        const uint64_t value =
            builtins[instruction->opcode.variant].run(&(Caller){warp, instruction, lane});
        warp->banks[BANK_FRAME][result->start.row].lane[lane] = value;
    }
    return instruction + 1;
}

void builtin_apply(const char *name, Instruction *call)
{
    for (size_t index = 0; index < G_N_ELEMENTS(builtins); index++)
        if (g_str_equal(builtins[index].name, name)) {
            call->run = run_builtin;
            call->opcode.variant = index;
        }
}

bool builtin_launches(const Instruction *call)
{
    return call->run == run_builtin && builtins[call->opcode.variant].run == prepare_launch;
}
