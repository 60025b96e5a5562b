/* Unoptimised code takes three instructions for each index and two for each branch. Where a result
 * is used once, by the very next instruction, the two become one. No access is touched. */
#include "engine/model/each.h"
#include "engine/sim/ops/forms.h"
#include "engine/sim/ptx/decoder.h"

typedef struct {
    Decoder *decoder;
    unsigned *mentions; /* by register */
} Peephole;

static void count(const Peephole *peephole, Operand operand)
{
    if (operand.bank == BANK_VIRTUAL)
        peephole->mentions[operand.row]++;
}

static bool is_form(const Instruction *instruction, const char *name)
{
    const Form *form = form_find(name, &instruction->opcode);
    return form && form->run == instruction->run;
}

/* Whether that operand of `second` is the result of `first`, which nothing else mentions. */
static bool feeds(const Peephole *peephole, const Instruction *first, const Instruction *second,
                  unsigned index)
{
    const Operand result = first->operands[0], source = second->operands[index];
    return first->category < CATEGORY_GENERIC_ADDRESS && first->result_count == 1 &&
           index < second->operand_count && index >= second->result_count &&
           result.bank == BANK_VIRTUAL && source.bank == BANK_VIRTUAL && source.row == result.row &&
           peephole->mentions[result.row] == 2;
}

static uint64_t constant_of(const Peephole *peephole, Operand operand)
{
    return g_array_index(peephole->decoder->constants, uint64_t, operand.row);
}

static bool widens(const Instruction *at)
{
    return at->category == CATEGORY_MOVE && type_size(at->opcode.type) == sizeof(uint64_t) &&
           type_size(at->opcode.source) == sizeof(uint32_t) && is_form(at, "cvt");
}

/* The factor by which it scales its first source; 0 if it does not. */
static uint64_t factor_of(const Peephole *peephole, const Instruction *at)
{
    if (at->operand_count != 3 || at->operands[2].bank != BANK_CONSTANT ||
        type_size(at->opcode.type) != sizeof(uint64_t))
        return 0;
    const uint64_t constant = constant_of(peephole, at->operands[2]);
    if (constant < 31 && is_form(at, "shl"))
        return 1ULL << constant;
    return constant <= INT32_MAX && is_form(at, "mul.lo") ? constant : 0;
}

static void become(Instruction *instruction, const char *name, Type type)
{
    instruction->opcode.type = instruction->opcode.source = type;
    form_apply(form_find(name, &instruction->opcode), instruction);
}

/* If it can, makes `second` do the work of both. */
static bool fuse(const Peephole *peephole, const Instruction *first, Instruction *second)
{
    if (second->category == CATEGORY_BRANCH && feeds(peephole, first, second, 0) &&
        first->opcode.type == TYPE_PRED && is_form(first, "not")) {
        second->operands[0] = first->operands[1];
        second->opcode.variant = !second->opcode.variant;
        return true;
    }
    if (feeds(peephole, first, second, 1) && second->category <= CATEGORY_GENERIC_ADDRESS &&
        first->category == CATEGORY_MOVE && first->operands[1].bank == BANK_CONSTANT &&
        (is_form(first, "mov") || widens(first))) {
        second->operands[1] = decoder_constant(
            peephole->decoder,
            type_extend(first->opcode.source, constant_of(peephole, first->operands[1])));
        return true;
    }
    if (feeds(peephole, first, second, 1) && widens(first) && factor_of(peephole, second)) {
        second->operands[1] = first->operands[1];
        second->operands[2] = decoder_constant(peephole->decoder, factor_of(peephole, second));
        become(second, "mul.wide", first->opcode.source);
        return true;
    }
    if (feeds(peephole, first, second, 2) && first->category == CATEGORY_PRODUCT &&
        type_size(first->opcode.type) == sizeof(uint32_t) &&
        type_size(second->opcode.type) == sizeof(uint64_t) && is_form(first, "mul.wide") &&
        is_form(second, "add")) {
        second->operands[3] = second->operands[1];
        second->operands[1] = first->operands[1];
        second->operands[2] = first->operands[2];
        second->operand_count = 4;
        become(second, "mad.wide", first->opcode.type);
        return true;
    }
    return false;
}

void peephole_fuse(Decoder *decoder)
{
    GArray *code = decoder->code;
    g_autofree unsigned *mentions = g_new0(unsigned, decoder->lifetimes->len);
    g_autofree bool *labels = g_new0(bool, code->len);
    g_autofree size_t *positions = g_new(size_t, code->len);
    const Peephole peephole = {decoder, mentions};
    FOR_EACH_VALUE (const Instruction, at, code) {
        for (unsigned index = 0; index < at->operand_count; index++)
            count(&peephole, at->operands[index]);
        for (unsigned index = 0; at->is_wide && index < at->wide->count; index++)
            count(&peephole, at->wide->operands[index]);
        count(&peephole, at->predicate);
        if (at->jumps)
            labels[at->label] = true;
    }
    Instruction *all = &g_array_index(code, Instruction, 0);
    size_t length = 0;
    for (size_t index = 0; index < code->len; index++) {
        Instruction own = all[index];
        if (length > 0 && !labels[index] && fuse(&peephole, &all[length - 1], &own))
            own.weight += all[--length].weight;
        positions[index] = length;
        all[length++] = own;
    }
    g_array_set_size(code, length);
    FOR_EACH_VALUE (Instruction, at, code)
        if (at->jumps)
            at->label = positions[at->label];
    FOR_EACH_VALUE (Lifetime, lifetime, decoder->lifetimes)
        if (lifetime->first != SIZE_MAX) {
            lifetime->first = positions[lifetime->first];
            lifetime->last = positions[lifetime->last];
        }
}
