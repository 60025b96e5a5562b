/* The last step of decoding: registers get rows, and jumps get addresses.
 *
 * Unoptimised PTX has a register for every intermediate value, and a row takes 256 bytes. Most live
 * and die within a stretch of code that nothing jumps into; those share rows, which keeps a warp's
 * frame in the processor's cache. */
#include "engine/model/each.h"
#include "engine/sim/ptx/decoder.h"

typedef struct {
    const GArray *lifetimes;
    const size_t *stretches; /* for each instruction, where its stretch starts */
    unsigned *rows;          /* by register; 0 until it has one */
    GArray *free_rows;       /* unsigned */
    unsigned row_count;
} Layout;

static size_t *find_stretches(const GArray *code)
{
    size_t *stretches = g_new0(size_t, code->len);
    FOR_EACH_VALUE (const Instruction, instruction, code)
        if (instruction->jumps)
            stretches[instruction->label] = instruction->label;
    for (size_t index = 1; index < code->len; index++)
        stretches[index] = MAX(stretches[index], stretches[index - 1]);
    return stretches;
}

static bool is_temporary(const Layout *layout, const Lifetime *lifetime)
{
    return lifetime->starts_written &&
           layout->stretches[lifetime->first] == layout->stretches[lifetime->last];
}

static unsigned take_row(Layout *layout, bool temporary)
{
    GArray *rows = layout->free_rows;
    if (!temporary || rows->len == 0)
        return layout->row_count++;
    unsigned row = g_array_index(rows, unsigned, rows->len - 1);
    g_array_set_size(rows, rows->len - 1);
    return row;
}

/* Rows that die here are added to `released`; no other operand of the instruction may get them. */
static void place(Layout *layout, Operand *operand, size_t position, GArray *released)
{
    if (operand->bank != BANK_VIRTUAL)
        return;
    Lifetime *lifetime = &g_array_index(layout->lifetimes, Lifetime, operand->row);
    unsigned *row = &layout->rows[operand->row];
    bool temporary = is_temporary(layout, lifetime);
    if (*row == 0)
        *row = take_row(layout, temporary);
    if (temporary && lifetime->last == position) {
        g_array_append_val(released, *row);
        lifetime->starts_written = false; /* so that it is released only once */
    }
    *operand = (Operand){BANK_FRAME, *row};
}

static void place_registers(const Decoder *decoder)
{
    g_autofree size_t *stretches = find_stretches(decoder->code);
    g_autofree unsigned *rows = g_new0(unsigned, decoder->lifetimes->len);
    g_autoptr(GArray) free_rows = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_autoptr(GArray) released = g_array_new(FALSE, FALSE, sizeof(unsigned));
    Layout layout = {decoder->lifetimes, stretches, rows, free_rows, decoder->function->rows};
    for (size_t position = 0; position < decoder->code->len; position++) {
        Instruction *instruction = &g_array_index(decoder->code, Instruction, position);
        for (unsigned index = 0; index < instruction->operand_count; index++)
            place(&layout, &instruction->operands[index], position, released);
        for (unsigned index = 0; instruction->is_wide && index < instruction->wide->count; index++)
            place(&layout, &instruction->wide->operands[index], position, released);
        place(&layout, &instruction->predicate, position, released);
        g_array_append_vals(free_rows, released->data, released->len);
        g_array_set_size(released, 0);
    }
    decoder->function->variable_rows = decoder->function->rows;
    decoder->function->rows = layout.row_count;
}

static Row *spread_constants(const GArray *constants)
{
    Row *rows = g_aligned_alloc(constants->len, sizeof(Row), _Alignof(Row));
    for (size_t index = 0; index < constants->len; index++)
        row_fill(&rows[index], g_array_index(constants, uint64_t, index));
    return rows;
}

void layout_finish(Decoder *decoder)
{
    place_registers(decoder);
    Function *function = decoder->function;
    function->constants = spread_constants(decoder->constants);
    size_t count;
    function->code = g_array_steal(decoder->code, &count);
    function->length = count;
    for (Instruction *instruction = function->code; count-- > 0; instruction++)
        if (instruction->jumps)
            instruction->target = function->code + instruction->label;
}
