/* The operands of a form that has FORM_WIDE. */
#pragma once

#include "engine/sim/ops/lanes.h"
#include "engine/sim/ops/taint.h"

static inline unsigned wide_count(const Instruction *instruction, unsigned group)
{
    return instruction->wide->groups[group].count;
}

/* One that is not there is the row that nobody uses. */
static inline Operand wide_operand(const Instruction *instruction, unsigned group, unsigned index)
{
    const Wide *wide = instruction->wide;
    return index < wide->groups[group].count ? wide->operands[wide->groups[group].first + index]
                                             : (Operand){0};
}

/* With its offset, if it is an address. */
static inline uint64_t wide_value(const Warp *warp, const Instruction *instruction, unsigned group,
                                  unsigned lane)
{
    return row_of(warp, wide_operand(instruction, group, 0))[lane] +
           instruction->wide->groups[group].offset;
}

/* Reports it if any of the groups from `first` to before `end`, which say where the instruction
 * goes, is unknown. */
static inline void wide_check_addresses(const Warp *warp, const Instruction *instruction,
                                        unsigned first, unsigned end)
{
    for (unsigned group = first; warp->taint && group < end; group++)
        for (unsigned index = 0; index < wide_count(instruction, group); index++)
            taint_check_address(warp, instruction, wide_operand(instruction, group, index),
                                warp->active);
}

static inline const Instruction *wide_refuse(Warp *warp, const Instruction *instruction)
{
    g_autofree char *what = g_strconcat("the instruction ", instruction->wide->text, NULL);
    return warp_refuse(warp, instruction, what);
}
