/* What handlers share: their operands, and loops over a row that the compiler can vectorise. */
#pragma once

#include "engine/sim/ops/forms.h"
#include "engine/sim/warp.h"

static inline uint64_t *row_of(const Warp *warp, Operand operand)
{
    return warp->banks[operand.bank][operand.row].lane;
}

static inline uint64_t *operand(const Warp *warp, const Instruction *instruction, unsigned index)
{
    return row_of(warp, instruction->operands[index]);
}

/* Sets one lane of a row, if that lane is active. */
static inline void assign(const Warp *warp, uint64_t *row, size_t lane, uint64_t value)
{
    row[lane] ^= (row[lane] ^ value) & warp->enabled.lane[lane];
}

/* The lanes in which a predicate holds. */
static inline Lanes lanes_where(const uint64_t *predicate)
{
    uint64_t lanes = 0;
    FOR_ALL_LANES (lane)
        lanes |= (predicate[lane] & 1) << lane;
    return lanes;
}

/* The lanes of the row that hold this value. */
static inline Lanes lanes_equal(const uint64_t *row, uint64_t value)
{
    uint64_t lanes = 0;
    FOR_ALL_LANES (lane)
        lanes |= (uint64_t)(row[lane] == value) << lane;
    return lanes;
}

/* Defines a handler that computes `expression` from the sources a, b and c. It is computed for
 * idle lanes too, so it must be harmless on any bits. */
#define LANEWISE(name, expression)                                                                 \
    VECTORISED static const Instruction *name(Warp *warp, const Instruction *instruction)          \
    {                                                                                              \
        G_GNUC_UNUSED const Opcode opcode = instruction->opcode;                                   \
        uint64_t *result = operand(warp, instruction, 0);                                          \
        const uint64_t *first = operand(warp, instruction, 1);                                     \
        const uint64_t *second = operand(warp, instruction, 2);                                    \
        const uint64_t *third = operand(warp, instruction, 3);                                     \
        if (warp->active == ALL_LANES)                                                             \
            FOR_ALL_LANES (lane) {                                                                 \
                G_GNUC_UNUSED uint64_t a = first[lane], b = second[lane], c = third[lane];         \
                result[lane] = (expression);                                                       \
            }                                                                                      \
        else                                                                                       \
            FOR_ALL_LANES (lane) {                                                                 \
                G_GNUC_UNUSED uint64_t a = first[lane], b = second[lane], c = third[lane];         \
                assign(warp, result, lane, (expression));                                          \
            }                                                                                      \
        return instruction + 1;                                                                    \
    }
