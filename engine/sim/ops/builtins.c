/* Stand-ins for the device functions that the driver or the device runtime would supply. Each is
 * written for one lane, and takes the place of the call. */
#include <stdio.h>

#include "engine/model/names.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/finish.h"
#include "engine/sim/ops/caller.h"
#include "engine/sim/ops/forms.h"
#include "engine/sim/ops/print.h"
#include "engine/sim/report.h"

enum {
    ERROR_NO_MEMORY = 2,
    MAX_UNFLUSHED_OUTPUT = 1 << 20,
};

static char *string_argument(const Caller *caller, unsigned index)
{
    return print_read_string(caller->warp, caller->lane, caller_argument(caller, index));
}

static uint64_t print(const Caller *caller)
{
    Device *device = caller_device(caller);
    g_autofree char *format = string_argument(caller, 0);
    g_autoptr(GString) note = g_string_new(NULL);
    const bool is_note = g_str_has_prefix(format, OUTCOME_NOTE_PREFIX);
    Doubt doubt = {0};
    const unsigned taken = print_format(is_note ? note : device->printed, caller, format,
                                        caller_argument(caller, 1), &doubt);
    if (doubt.bits && !is_note)
        taint_use(caller->warp, caller->instruction, doubt.origin, USE_OUTPUT);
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
            file, (unsigned)caller_argument(caller, 2), function, id.block.x, id.block.y,
            id.block.z, id.thread.x, id.thread.y, id.thread.z, expression);
    return 0;
}

static uint64_t heap_allocate(const Caller *caller, uint64_t size)
{
    Region *region = memory_allocate(&caller_device(caller)->memory, REGION_HEAP, MAX(size, 1));
    if (region)
        known_forget(region, ORIGIN_NONE);
    return region ? region->address : 0;
}

static uint64_t allocate(const Caller *caller)
{
    return heap_allocate(caller, caller_argument(caller, 0));
}

static uint64_t allocate_through(const Caller *caller)
{
    const uint64_t address = heap_allocate(caller, caller_argument(caller, 1));
    caller_give(caller, address);
    return address ? 0 : ERROR_NO_MEMORY;
}

static uint64_t release(const Caller *caller)
{
    Memory *memory = &caller_device(caller)->memory;
    const uint64_t address = caller_argument(caller, 0);
    Region *region = memory_find(memory, address);
    if (region && region->kind == REGION_HEAP && region->address == address)
        memory_release(memory, region);
    else if (address)
        report_fault(caller->warp, caller->instruction, caller->lane, FAULT_BAD_ACCESS,
                     SAY_SIM_BAD_FREE);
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
    {"__cudaCDP2GetParameterBufferV2", launch_prepare},
    {"__cudaCDP2LaunchDeviceV2", launch_start},
    {"__cudaCDP2LaunchDeviceV2_ptsz", launch_start_per_thread},
    {"__cudaCDP2Malloc", allocate_through},
    {"__cudaCDP2Free", release},
    {"__cudaCDP2StreamCreateWithFlags", launch_create_stream},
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
        taint_set(warp, warp->context, result->start, lane, (Doubt){0});
    }
    return instruction + 1;
}

void builtin_apply(const char *name, Instruction *call)
{
    for (size_t index = 0; index < G_N_ELEMENTS(builtins); index++)
        if (g_str_equal(builtins[index].name, name)) {
            call->run = run_builtin;
            call->category = CATEGORY_SERVICE;
            call->opcode.variant = index;
        }
}

bool builtin_launches(const Instruction *call)
{
    return call->run == run_builtin && builtins[call->opcode.variant].run == launch_prepare;
}
