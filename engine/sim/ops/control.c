/* Jumps, calls and the end of a thread. */
#include "engine/model/names.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/ops/lanes.h"
#include "engine/sim/report.h"

enum {
    LAPS_BEFORE_DEFERRING = 1 << 14 /* the loop may wait for another lane of its own warp */
};

/* A jump forwards may pass another strand, which must then go first. */
static inline const Instruction *run_jump(Warp *warp, const Instruction *instruction)
{
    const Instruction *target = instruction->target;
    if (target > instruction)
        return warp->meeting ? warp_pause(warp, target) : target;
    if (warp->ready && ++warp->laps % LAPS_BEFORE_DEFERRING == 0) {
        warp->deferred |= warp->active;
        return warp_pause(warp, target);
    }
    return warp_spend(warp, target);
}

/* The variant is the value of the predicate for which it jumps. */
VECTORISED static const Instruction *run_branch(Warp *warp, const Instruction *instruction)
{
    const Lanes holds = lanes_where(operand(warp, instruction, 0));
    const Lanes taken = warp->active & (instruction->opcode.variant ? holds : ~holds);
    if (taken == 0)
        return instruction + 1;
    if (taken == warp->active)
        return run_jump(warp, instruction);
    warp_park(warp, taken, instruction->target, STRAND_READY, 0);
    warp_park(warp, warp->active & ~taken, instruction + 1, STRAND_READY, 0);
    return NULL;
}

static const Instruction *run_exit(Warp *warp, G_GNUC_UNUSED const Instruction *instruction)
{
    return warp_end_lanes(warp, warp->active, NULL);
}

static const Instruction *abort_lanes(Warp *warp, const Instruction *instruction, const char *why)
{
    if (warp->grid->ending != ENDING_ASSERT)
        report_fault(warp, instruction, first_lane(warp->active), FAULT_TRAP, "%s", why);
    grid_fail(warp->grid, ENDING_TRAP);
    return run_exit(warp, instruction);
}

static const Instruction *run_trap(Warp *warp, const Instruction *instruction)
{
    return abort_lanes(warp, instruction, SAY_SIM_TRAP);
}

static inline void copy_slot(const Warp *warp, Row *to, const Slot *target, const Row *from,
                             const Slot *source)
{
    for (unsigned row = 0; row < MIN(slot_rows(target), slot_rows(source)); row++) {
        uint64_t *result = to[target->start.row + row].lane;
        const uint64_t *value = from[source->start.row + row].lane;
        FOR_ALL_LANES (lane)
            assign(warp, result, lane, value[lane]);
    }
}

static const Instruction *refuse_callee(Warp *warp, const Instruction *instruction,
                                        const Function *callee)
{
    g_autofree char *what = g_strconcat("the device function ", names_plain(callee->name), NULL);
    return warp_refuse(warp, instruction, what);
}

/* Lanes that call another function wait at the call; the rest are made the active ones. */
static Function *choose_callee(Warp *warp, const Instruction *instruction)
{
    const uint64_t *addresses = operand(warp, instruction, 0);
    const uint64_t address = addresses[first_lane(warp->active)];
    warp_narrow(warp, warp->active & lanes_equal(addresses, address), instruction);
    return loader_function_at(warp->grid->device->loader, address);
}

VECTORISED static const Instruction *run_call(Warp *warp, const Instruction *instruction)
{
    Call *call = instruction->call;
    const Context *caller = warp->context;
    Function *callee = call->callee ? call->callee : choose_callee(warp, instruction);
    if (!call->latest || call->latest->parent != caller || call->latest->function != callee) {
        if (!callee || callee->is_kernel)
            return abort_lanes(warp, instruction, SAY_SIM_BAD_CALL);
        if (!function_is_defined(callee))
            return refuse_callee(warp, instruction, callee);
        call->latest = calls_enter(warp->grid->device->calls, caller, instruction, callee);
        if (!call->latest)
            return abort_lanes(warp, instruction, SAY_SIM_CALLS_TOO_DEEP);
    }
    warp_enter(warp, call->latest);
    for (unsigned index = 0; index < MIN(call->argument_count, callee->parameters->len); index++)
        copy_slot(warp, warp->banks[BANK_FRAME], &g_array_index(callee->parameters, Slot, index),
                  warp->stack + caller->base, &call->arguments[index]);
    return call->callee ? callee->code : warp_pause(warp, callee->code);
}

VECTORISED static const Instruction *run_return(Warp *warp, const Instruction *instruction)
{
    const Context *callee = warp->context;
    if (!callee->parent)
        return run_exit(warp, instruction);
    warp_enter(warp, callee->parent);
    copy_slot(warp, warp->banks[BANK_FRAME], &callee->call->call->result,
              warp->stack + callee->base, &callee->function->result);
    return warp->meeting ? warp_pause(warp, callee->call + 1) : callee->call + 1;
}

static const Instruction *run_sleep(Warp *warp, const Instruction *instruction)
{
    warp->fuel = 0;
    return warp_pause(warp, instruction + 1);
}

static const Instruction *run_await_launch(Warp *warp, const Instruction *instruction)
{
    warp->order.early &= ~warp->active;
    return instruction + 1;
}

static const Instruction *run_trigger(Warp *warp, const Instruction *instruction)
{
    Work *work = warp->grid->work;
    work->triggers = true;
    work->triggers_early |= (warp->active & warp->order.early) != 0;
    return instruction + 1;
}

static const Instruction *run_nothing(G_GNUC_UNUSED Warp *warp, const Instruction *instruction)
{
    return instruction + 1;
}

const Form control_forms[] = {
    {"bra", ANY_TYPE, run_jump, .flags = FORM_INTERNAL},
    {"bra.if", ANY_TYPE, run_branch, .variant = true, FORM_INTERNAL},
    {"bra.unless", ANY_TYPE, run_branch, .variant = false, FORM_INTERNAL},
    {"call", ANY_TYPE, run_call, .flags = FORM_CALLS},
    {"call.uni", ANY_TYPE, run_call, .flags = FORM_CALLS},
    {"ret", ANY_TYPE, .run = run_return},
    {"ret.uni", ANY_TYPE, .run = run_return},
    {"exit", ANY_TYPE, .run = run_exit},
    {"trap", ANY_TYPE, .run = run_trap},
    {"brkpt", ANY_TYPE, .run = run_trap},
    {"nanosleep", ANY_TYPE, .run = run_sleep},
    {"griddepcontrol.wait", ANY_TYPE, .run = run_await_launch},
    {"griddepcontrol.launch_dependents", ANY_TYPE, .run = run_trigger},
    {"prefetch.L1", ANY_TYPE, .run = run_nothing},
    {"prefetch.L2", ANY_TYPE, .run = run_nothing},
    {"prefetchu.L1", ANY_TYPE, .run = run_nothing},
    {"prefetch.tensormap", ANY_TYPE, .run = run_nothing},
    {"cp.async.bulk.prefetch.L2", ANY_TYPE, run_nothing, .flags = FORM_WIDE},
    {"cp.async.bulk.prefetch.tensor.L2", ANY_TYPE, run_nothing, .flags = FORM_WIDE},
    {"setmaxnreg.inc", ANY_TYPE, .run = run_nothing},
    {"setmaxnreg.dec", ANY_TYPE, .run = run_nothing},
    {"pmevent", ANY_TYPE, .run = run_nothing},
    {"pmevent.mask", ANY_TYPE, run_nothing, .variant = true}, /* a mark of debug/protocol.h */
    {0},
};
