/* The matrix instructions of one warp: mma, wmma, ldmatrix, stmatrix and movmatrix.
 *
 * They wait for all 32 lanes, but order no memory. An element is read by the lane that gets it, and
 * written by the lane that held it. */
#include "engine/report/sentences/simulator.h"
#include "engine/sim/ops/async/cargo.h"
#include "engine/sim/ops/matrix/fragments.h"
#include "engine/sim/ops/wide.h"

enum {
    SMALL_SIDE = 8, /* of the matrices of ldmatrix and its kin */
    STORES = 4,     /* in a variant, beside a Part */
};

/* The registers of an instruction that loads or stores, and where their elements lie. */
typedef struct {
    Warp *warp;
    const Instruction *instruction;
    bool stores;
    Fragment fragment;
    unsigned registers; /* that hold different elements */
    bool is_by_columns; /* the elements of a run are not neighbours in memory */
    bool has_pitch;     /* or else each lane names a row */
    int64_t pitch;      /* bytes */
    uint64_t bases[WARP_SIZE];
} Transfer;

/* If not, the handler returns NULL. */
static bool is_whole_warp(Warp *warp, const Instruction *instruction)
{
    if (warp->live == ALL_LANES)
        return warp_gather(warp, instruction);
    warp_refuse(warp, instruction, SAY_SIM_SHORT_WARP);
    return false;
}

static uint64_t address_of(const Transfer *transfer, unsigned lane, unsigned element)
{
    Cell cell = fragment_cell(&transfer->fragment, lane, element);
    if (transfer->is_by_columns)
        cell = (Cell){cell.column, cell.row};
    const uint64_t within = (uint64_t)cell.column * type_size(transfer->fragment.type);
    if (transfer->has_pitch)
        return transfer->bases[lane] + cell.row * transfer->pitch + within;
    return transfer->bases[element / 2 * SMALL_SIDE + cell.row] + within;
}

/* Moves one register. `outcome` collects the lanes whose accesses are bad. */
static void move_register(const Transfer *transfer, unsigned index, Batch *outcome)
{
    Warp *warp = transfer->warp;
    const Instruction *instruction = transfer->instruction;
    const Type type = transfer->fragment.type;
    const unsigned packed = elements_per_register(type), width = packed * type_size(type);
    const unsigned size =
        transfer->is_by_columns != transfer->fragment.is_transposed ? type_size(type) : width;
    Cargo cargo[WARP_SIZE] = {0};
    const Operand source = wide_operand(instruction, 1, index);
    FOR_EACH_LANE (lane, transfer->stores ? ALL_LANES : 0)
        cargo_put(&cargo[lane], 0, width, row_of(warp, source)[lane],
                  taint_get(warp, warp->context, source, lane));
    for (unsigned start = 0; start < width; start += size) {
        Row addresses;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            addresses.lane[lane] =
                address_of(transfer, lane, index * packed + start / type_size(type));
        Batch batch;
        batch_aim(&batch, warp, instruction, transfer->stores ? ACCESS_WRITE : ACCESS_READ,
                  (Aim){ALL_LANES, addresses.lane, 0, instruction->opcode.space, size});
        if (transfer->stores)
            cargo_store(&batch, cargo, 0, start);
        else
            cargo_load(&batch, cargo, 0, start);
        outcome->strays |= batch.strays;
        outcome->doomed |= batch.doomed;
    }
    for (; !transfer->stores && index < wide_count(instruction, 0); index += transfer->registers)
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            const Operand target = wide_operand(instruction, 0, index);
            const Doubt doubt = cargo_doubt(&cargo[lane], 0, width);
            row_of(warp, target)[lane] = load_bytes(cargo[lane].bytes, width);
            if (doubt.bits || warp->taint)
                taint_set(warp, warp->context, target, lane, doubt);
        }
}

/* The operands are the registers and the address, or the other way round. */
static const Instruction *run_transfer(Transfer *transfer)
{
    Warp *warp = transfer->warp;
    const unsigned address = transfer->stores ? 0 : 1;
    wide_check_addresses(warp, transfer->instruction, address, address + 1);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        transfer->bases[lane] = wide_value(warp, transfer->instruction, address, lane);
    Batch outcome = {warp, .instruction = transfer->instruction};
    for (unsigned index = 0; index < transfer->registers; index++)
        move_register(transfer, index, &outcome);
    return batch_finish(&outcome);
}

static bool is_small(const Instruction *instruction)
{
    const Details *details = &instruction->wide->details;
    return details->m == SMALL_SIDE && details->n == SMALL_SIDE && details->type_count == 1;
}

static const Instruction *run_small_transfer(Warp *warp, const Instruction *instruction)
{
    const Details *details = &instruction->wide->details;
    const bool stores = instruction->opcode.variant & STORES;
    if (!is_small(instruction) || details->count > 4 ||
        wide_count(instruction, stores) != details->count)
        return wide_refuse(warp, instruction);
    if (!is_whole_warp(warp, instruction))
        return NULL;
    return run_transfer(&(Transfer){warp,
                                    instruction,
                                    stores,
                                    {PART_A, TYPE_U16, SMALL_SIDE, .columns = SMALL_SIDE},
                                    details->count,
                                    .is_by_columns = details->transposes});
}

/* A product of eight rows by many columns is made as its transpose. */
static Fragment fragment_of(const Details *details, Part part, Type type)
{
    const bool is_swapped = details->m < details->n;
    if (part == PART_SUM)
        return (Fragment){part, type, details->m, details->n, is_swapped};
    return (Fragment){(part == PART_A) != is_swapped ? PART_A : PART_B, type,
                      part == PART_A ? details->m : details->n, .columns = details->k};
}

/* A third operand is the distance between rows or columns, in elements. */
static const Instruction *run_fragment_transfer(Warp *warp, const Instruction *instruction)
{
    const Details *details = &instruction->wide->details;
    const Part part = instruction->opcode.variant & ~STORES;
    const Type type = instruction->opcode.type;
    Transfer transfer = {warp, instruction, instruction->opcode.variant & STORES,
                         fragment_of(details, part, type),
                         .is_by_columns = details->is_by_columns != (part == PART_B)};
    const Fragment *fragment = &transfer.fragment;
    if (!fragment_fits(fragment, wide_count(instruction, transfer.stores)) ||
        element_bits(type) < 8)
        return wide_refuse(warp, instruction);
    if (!is_whole_warp(warp, instruction))
        return NULL;
    wide_check_addresses(warp, instruction, 2, 3);
    const uint32_t side = transfer.is_by_columns ? fragment->rows : fragment->columns;
    transfer.pitch =
        (int64_t)type_size(type) *
        (int32_t)(wide_count(instruction, 2) ? wide_value(warp, instruction, 2, 0) : side);
    transfer.has_pitch = true;
    transfer.registers =
        fragment->rows * fragment->columns / WARP_SIZE / elements_per_register(type);
    return run_transfer(&transfer);
}

static const Instruction *run_transpose(Warp *warp, const Instruction *instruction)
{
    static Matrix matrix;
    if (!is_small(instruction) || !instruction->wide->details.transposes)
        return wide_refuse(warp, instruction);
    if (!is_whole_warp(warp, instruction))
        return NULL;
    Fragment fragment = {PART_A, TYPE_U16, SMALL_SIDE, .columns = SMALL_SIDE};
    matrix_read(&matrix, &fragment, warp, instruction, 1);
    fragment.is_transposed = true;
    matrix_write(&matrix, &fragment, warp, instruction, 0, ORIGIN_NONE);
    return instruction + 1;
}

/* The operands are D, A, B and C, as are the types; wmma leaves out those of half factors. The
 * variant says whether the layouts matter: they do not for fragments that wmma has loaded. */
static const Instruction *run_multiply(Warp *warp, const Instruction *instruction)
{
    static Matrix matrices[3];
    const Details *details = &instruction->wide->details;
    const uint8_t *types = details->types;
    const bool has_halves = details->type_count == 2;
    const Fragment fragments[] = {
        fragment_of(details, PART_SUM, types[0]),
        fragment_of(details, PART_A, has_halves ? TYPE_F16 : types[1]),
        fragment_of(details, PART_B, has_halves ? TYPE_F16 : types[2]),
        fragment_of(details, PART_SUM, types[has_halves ? 1 : 3]),
    };
    bool fits = instruction->opcode.rounding == ROUND_NEAREST &&
                (details->is_row_col || !instruction->opcode.variant);
    for (unsigned group = 0; group < G_N_ELEMENTS(fragments); group++)
        fits &= fragment_fits(&fragments[group], wide_count(instruction, group));
    if (!fits)
        return wide_refuse(warp, instruction);
    if (!is_whole_warp(warp, instruction))
        return NULL;
    for (unsigned index = 0; index < G_N_ELEMENTS(matrices); index++)
        matrix_read(&matrices[index], &fragments[1 + index], warp, instruction, 1 + index);
    matrix_multiply(&matrices[2], &matrices[0], &matrices[1], 1);
    matrix_write(&matrices[2], &fragments[0], warp, instruction, 0, ORIGIN_NONE);
    return warp_spend(warp, instruction + 1);
}

#define SUMS (TYPES(F16) | TYPES(F32) | TYPES(F64) | TYPES(S32))

const Form matrix_forms[] = {
    {"mma", SUMS, run_multiply, .variant = true, FORM_WIDE},
    {"wmma.mma", SUMS, run_multiply, .variant = false, FORM_WIDE},
    {"wmma.load.a", ANY_TYPE, run_fragment_transfer, .variant = PART_A, FORM_WIDE},
    {"wmma.load.b", ANY_TYPE, run_fragment_transfer, .variant = PART_B, FORM_WIDE},
    {"wmma.load.c", SUMS, run_fragment_transfer, .variant = PART_SUM, FORM_WIDE},
    {"wmma.store.d", SUMS, run_fragment_transfer, .variant = PART_SUM | STORES, FORM_WIDE},
    {"ldmatrix", TYPES(B16), run_small_transfer, .flags = FORM_WIDE},
    {"stmatrix", TYPES(B16), run_small_transfer, .variant = STORES, FORM_WIDE},
    {"movmatrix", TYPES(B16), run_transpose, .flags = FORM_WIDE},
    {0},
};
