/* Each question is answered by a scan of the code, so callers remember the answers. */
#include "engine/sim/ptx/flow.h"

#include "engine/sim/ptx/decode.h"

Range flow_guarded(const Instruction *branch)
{
    Range range = {branch + 1, MAX(branch->target, branch + 1)};
    for (const Instruction *at = range.start; at < range.end; at++)
        if (at->jumps)
            range.end = MAX(range.end, at->target);
    return range;
}

bool flow_decides_loop(const Instruction *branch)
{
    const Range guarded = flow_guarded(branch);
    for (const Instruction *at = branch; at < guarded.end; at++)
        if (at->jumps && at->target <= branch)
            return true;
    return false;
}

Range flow_loop(const Function *function, const Instruction *instruction)
{
    Range loop = {0};
    for (const Instruction *at = instruction; at < function->code + function->length; at++)
        if (at->jumps && at->target <= instruction && (!loop.start || at->target >= loop.start))
            loop = (Range){at->target, at + 1};
    return loop;
}

StateSpace flow_space(const Function *function, const Instruction *access)
{
    if (access->opcode.space != STATE_GENERIC)
        return access->opcode.space;
    Operand address = access->operands[access->result_count];
    for (const Instruction *at = access; at-- > function->code && address.bank == BANK_FRAME;) {
        if (at->result_count != 1 || at->operands[0].row != address.row)
            continue;
        if (at->category == CATEGORY_GENERIC_ADDRESS)
            return at->opcode.space;
        if (at->category > CATEGORY_MOVE || at->operand_count < 2)
            break;
        address = at->operands[1];
    }
    return STATE_GENERIC;
}

static Categories gather(const Function *function, Range range, unsigned spared, GHashTable *seen)
{
    Categories found = 0;
    for (const Instruction *at = range.start; at < range.end; at++) {
        if ((at->category != CATEGORY_STORE && at->category != CATEGORY_LOAD) ||
            !(spared >> flow_space(function, at) & 1))
            found |= 1U << at->category;
        if (at->category != CATEGORY_CALL)
            continue;
        Function *callee = at->call->callee;
        if (!callee || !function_is_defined(callee)) {
            found |= CATEGORIES(SERVICE);
        } else if (g_hash_table_add(seen, callee)) {
            function_decode(callee);
            found |= ~CATEGORIES(RETURN) &
                     gather(callee, (Range){callee->code, callee->code + callee->length},
                            spared | 1U << STATE_LOCAL, seen);
        }
    }
    return found;
}

Categories flow_categories(const Function *function, Range range, unsigned spared)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return gather(function, range, spared, seen);
}

bool flow_only_selects(const Function *function, const Instruction *branch)
{
    const Categories effects = CATEGORIES(STORE) | ATOMIC_CATEGORIES | CATEGORIES(FENCE) |
                               CATEGORIES(COLLECTIVE) | CATEGORIES(BARRIER) | CATEGORIES(RETURN) |
                               CATEGORIES(END) | CATEGORIES(SERVICE);
    return !flow_decides_loop(branch) &&
           !(flow_categories(function, flow_guarded(branch), 0) & effects);
}

bool flow_is_quiet(const Function *function, const Instruction *branch)
{
    return flow_only_selects(function, branch) &&
           !(flow_categories(function, flow_guarded(branch), 1 << STATE_CONST | 1 << STATE_PARAM) &
             CATEGORIES(LOAD));
}
