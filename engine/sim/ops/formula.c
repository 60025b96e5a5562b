/* The handlers that belong to no table. */
#include "engine/sim/ops/lanes.h"

const Instruction *run_formula(Warp *warp, const Instruction *instruction)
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

const Instruction *run_unsupported(Warp *warp, const Instruction *instruction)
{
    return warp_refuse(warp, instruction, instruction->problem);
}
