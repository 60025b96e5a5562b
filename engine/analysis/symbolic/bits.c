/* Each term is a signed vector just wide enough for its interval. One that is made from a term with
 * no bounds, such as a load, may be anything within its own. */
#include "engine/analysis/symbolic/bits.h"

static unsigned width_of(const Term *term)
{
    return g_bit_storage((gulong)MAX(-term->interval.low, term->interval.high)) + 1;
}

static Z3_ast number(const Bits *bits, gint64 value, unsigned width)
{
    return Z3_mk_int64(bits->z3, value, Z3_mk_bv_sort(bits->z3, width));
}

static Z3_ast resized(const Bits *bits, Z3_ast value, unsigned width)
{
    const unsigned own = Z3_get_bv_sort_size(bits->z3, Z3_get_sort(bits->z3, value));
    return own < width ? Z3_mk_sign_ext(bits->z3, width - own, value)
                       : Z3_mk_extract(bits->z3, width - 1, 0, value);
}

static Z3_ast operand(const Bits *bits, const Term *term, unsigned index, unsigned side,
                      unsigned width)
{
    return resized(bits, bits_encode(bits, term->operands[index], side), width);
}

/* A value that cannot be negative is given no sign to choose, so that Z3 sees as much. */
static Z3_ast anything(const Bits *bits, const Term *term)
{
    Z3_context z3 = bits->z3;
    const unsigned width = width_of(term), has_no_sign = term->interval.low >= 0;
    Z3_ast value = Z3_mk_zero_ext(
        z3, has_no_sign, Z3_mk_fresh_const(z3, "v", Z3_mk_bv_sort(z3, width - has_no_sign)));
    Z3_solver_assert(z3, bits->solver,
                     Z3_mk_bvsge(z3, value, number(bits, (gint64)term->interval.low, width)));
    Z3_solver_assert(z3, bits->solver,
                     Z3_mk_bvsle(z3, value, number(bits, (gint64)term->interval.high, width)));
    return value;
}

static Z3_ast encode_operation(const Bits *bits, const Term *term, unsigned side)
{
    static Z3_ast (*const operations[])(Z3_context, Z3_ast,
                                        Z3_ast) = {[OP_ADD] = Z3_mk_bvadd,
                                                   [OP_SUBTRACT] = Z3_mk_bvsub,
                                                   [OP_MULTIPLY] = Z3_mk_bvmul,
                                                   [OP_DIVIDE] = Z3_mk_bvsdiv,
                                                   [OP_REMAINDER] = Z3_mk_bvsrem,
                                                   [OP_SHIFT_LEFT] = Z3_mk_bvshl,
                                                   [OP_SHIFT_RIGHT] = Z3_mk_bvashr,
                                                   [OP_AND] = Z3_mk_bvand,
                                                   [OP_OR] = Z3_mk_bvor,
                                                   [OP_XOR] = Z3_mk_bvxor,
                                                   [OP_LESS] = Z3_mk_bvslt,
                                                   [OP_GREATER] = Z3_mk_bvsgt,
                                                   [OP_LESS_EQUAL] = Z3_mk_bvsle,
                                                   [OP_GREATER_EQUAL] = Z3_mk_bvsge,
                                                   [OP_EQUAL] = Z3_mk_eq,
                                                   [OP_NOT_EQUAL] = Z3_mk_eq};
    Z3_context z3 = bits->z3;
    const unsigned width =
        MAX(width_of(term), MAX(width_of(term->operands[0]), width_of(term->operands[1])));
    Z3_ast result = operations[term->op](z3, operand(bits, term, 0, side, width),
                                         operand(bits, term, 1, side, width));
    if (term->op <= OP_XOR)
        return result;
    return Z3_mk_ite(z3, result, number(bits, term->op != OP_NOT_EQUAL, 2),
                     number(bits, term->op == OP_NOT_EQUAL, 2));
}

static Z3_ast encode_logic(const Bits *bits, const Term *term, unsigned side)
{
    Z3_context z3 = bits->z3;
    Z3_ast parts[] = {bits_encode_test(bits, term->operands[0], side),
                      bits_encode_test(bits, term->operands[term->op != OP_NOT], side)};
    Z3_ast test = term->op == OP_NOT
                      ? Z3_mk_not(z3, parts[0])
                      : (term->op == OP_LOGICAL_AND ? Z3_mk_and : Z3_mk_or)(z3, 2, parts);
    return Z3_mk_ite(z3, test, number(bits, 1, 2), number(bits, 0, 2));
}

static Z3_ast encode_anew(const Bits *bits, const Term *term, unsigned side)
{
    const unsigned width = width_of(term);
    for (unsigned i = 0; i < TERM_OPERANDS; i++)
        if (term->operands[i] != NULL && !interval_is_finite(term->operands[i]->interval))
            return anything(bits, term);
    switch (term->kind) {
    case TERM_NUMBER:
        return number(bits, term->number, width);
    case TERM_SIDE:
        return bits_encode(bits, term->operands[0], term->number);
    case TERM_FITTED:
        return (term->op == OP_NEGATE ? Z3_mk_sign_ext : Z3_mk_zero_ext)(
            bits->z3, 1, operand(bits, term, 0, side, CHAR_BIT * term->number));
    case TERM_CHOICE:
        return Z3_mk_ite(bits->z3, bits_encode_test(bits, term->operands[0], side),
                         operand(bits, term, 1, side, width), operand(bits, term, 2, side, width));
    case TERM_INTEGER:
        return (term->op <= OP_NOT_EQUAL ? encode_operation : encode_logic)(bits, term, side);
    default:
        return anything(bits, term);
    }
}

Z3_ast bits_encode(const Bits *bits, const Term *term, unsigned side)
{
    if (term->kind == TERM_POSITION || term->kind == TERM_ROUND)
        side = term->kind == TERM_POSITION ? side & 1 : side & ~1U;
    void *key = GUINT_TO_POINTER(term_key(term, side));
    Z3_ast made = g_hash_table_lookup(bits->made, key);
    if (made == NULL) {
        made = resized(bits, encode_anew(bits, term, side), width_of(term));
        g_hash_table_insert(bits->made, key, made);
    }
    return made;
}

Z3_ast bits_encode_test(const Bits *bits, const Term *term, unsigned side)
{
    return Z3_mk_not(bits->z3, Z3_mk_eq(bits->z3, bits_encode(bits, term, side),
                                        number(bits, 0, width_of(term))));
}
