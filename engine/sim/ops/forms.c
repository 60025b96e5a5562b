/* Looks an opcode up in the tables, and runs the forms that are written for one lane at a time. */
#include "engine/sim/ops/forms.h"

#include "engine/sim/ops/lanes.h"

static bool form_takes(const Form *form, const Opcode *opcode)
{
    bool plain = opcode->modifiers == 0 && opcode->rounding == ROUND_NEAREST;
    return form->types >> opcode->type & 1 && (plain || !(form->flags & FORM_PLAIN)) &&
           (opcode->elements == 1 || !(form->flags & FORM_SCALAR)) &&
           (form->sources == 0 || form->sources >> opcode->source & 1);
}

const Form *form_find(const char *name, const Opcode *opcode)
{
    static const Form *const tables[] = {
        move_forms,     integer_forms, real_forms,    compare_forms,    convert_forms,
        access_forms,   atomic_forms,  control_forms, collective_forms, barrier_forms,
        mbarrier_forms, copy_forms,    texture_forms,
    };
    for (size_t index = 0; index < G_N_ELEMENTS(tables); index++)
        for (const Form *form = tables[index]; form->name; form++)
            if (g_str_equal(form->name, name) && form_takes(form, opcode))
                return form;
    return NULL;
}

static const Instruction *run_formula(Warp *warp, const Instruction *instruction)
{
    uint64_t *result = operand(warp, instruction, 0);
    const uint64_t *a = operand(warp, instruction, 1), *b = operand(warp, instruction, 2);
    const uint64_t *c = operand(warp, instruction, 3), *d = operand(warp, instruction, 4);
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t sources[] = {a[lane], b[lane], c[lane], d[lane]};
        result[lane] = instruction->formula(&instruction->opcode, sources);
    }
    return instruction + 1;
}

void form_apply(const Form *form, Instruction *instruction)
{
    instruction->run = form->run ? form->run : run_formula;
    instruction->opcode.variant = form->variant;
    if (form->formula)
        instruction->formula = form->formula;
}

bool form_signals(const Form *form, const Instruction *instruction)
{
    /* What a call through a pointer will do is not known in time. */
    if (form->flags & FORM_CALLS)
        return !instruction->call->callee || builtin_launches(instruction);
    return form->flags & FORM_SIGNALS || instruction->opcode.modifiers & MODIFIER_RELEASE ||
           (form->flags & FORM_MAY_COUNT && form_has_count(instruction));
}

const Instruction *run_unsupported(Warp *warp, const Instruction *instruction)
{
    return warp_refuse(warp, instruction, instruction->problem);
}
