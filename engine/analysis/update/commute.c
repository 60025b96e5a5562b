/* The stored value is worked out for small numbers, with each thread's own data a different one. */
#include "engine/analysis/update/commute.h"

#include <math.h>

#include "engine/analysis/symbolic/facts.h"

enum {
    MOST_STEPS = 10000
};

typedef struct {
    Terms *terms;
    const Term *address;
    double old;
    unsigned thread;
    unsigned steps;
} Sample;

static bool holds_old(const Sample *sample, const Term *term)
{
    g_autoptr(GPtrArray) parts = term_parts(term);
    for (unsigned i = 0; i < parts->len; i++) {
        const Term *part = parts->pdata[i];
        if (part->kind == TERM_LOAD && part->operands[0] == sample->address)
            return true;
    }
    return false;
}

static double real_result(Operator op, double a, double b)
{
    const double results[] = {
        [OP_ADD] = a + b,         [OP_SUBTRACT] = a - b,       [OP_MULTIPLY] = a * b,
        [OP_DIVIDE] = a / b,      [OP_LESS] = (a < b),         [OP_GREATER] = (a > b),
        [OP_LESS_EQUAL] = a <= b, [OP_GREATER_EQUAL] = a >= b, [OP_EQUAL] = a == b,
        [OP_NOT_EQUAL] = a != b};
    return op < G_N_ELEMENTS(results) ? results[op] : NAN;
}

static double integer_result(Terms *terms, Operator op, double a, double b)
{
    if (!(fabs(a) < G_MAXINT && fabs(b) <= G_MAXUINT))
        return NAN;
    if (op == OP_LOGICAL_AND || op == OP_LOGICAL_OR)
        return op == OP_LOGICAL_AND ? a && b : a || b;
    const Term *result =
        term_binary(terms, op, term_number(terms, (gint64)a), term_number(terms, (gint64)b));
    return result->kind == TERM_NUMBER ? (double)result->number : NAN;
}

/* NaN where it cannot be worked out. */
static double value_of(Sample *sample, const Term *term)
{
    const Term *const *operands = term->operands;
    if (sample->steps++ > MOST_STEPS)
        return NAN;
    if (term->kind == TERM_NUMBER || term->kind == TERM_KNOB)
        return (double)term->number;
    if (term->kind == TERM_LOAD && operands[0] == sample->address)
        return sample->old;
    if (term->kind == TERM_FUNCTION && operands[0] == NULL &&
        g_ascii_isdigit(*(const char *)term->tag))
        return g_ascii_strtod(term->tag, NULL);
    if (term->kind != TERM_INTEGER && term->kind != TERM_REAL && term->kind != TERM_CHOICE)
        return holds_old(sample, term)
                   ? NAN
                   : 2 + (term->id + (term->sources & FROM_VARYING ? sample->thread : 0)) % 5;
    const double first = value_of(sample, operands[0]);
    if (isnan(first) || term->op == OP_NOT)
        return isnan(first) ? first : !first;
    if (term->kind == TERM_CHOICE)
        return value_of(sample, operands[first ? 1 : 2]);
    const double second = value_of(sample, operands[1]);
    if (isnan(second))
        return second;
    return term->kind == TERM_REAL ? real_result(term->op, first, second)
                                   : integer_result(sample->terms, term->op, first, second);
}

Answer commute_test(const Access *write)
{
    g_autoptr(Facts) facts = facts_take(write->node->kernel);
    const Footprint *store = facts_footprint(facts, write);
    double results[2];
    for (unsigned first = 0; first < 2; first++) {
        Sample sample = {facts->terms, store != NULL ? store->address : NULL, .old = 1000};
        for (unsigned turn = 0; turn < 2; turn++) {
            sample.thread = first ^ turn;
            sample.old =
                store != NULL && store->value != NULL ? value_of(&sample, store->value) : NAN;
        }
        results[first] = sample.old;
    }
    return fabs(results[0] - results[1]) > 1e-9 * fabs(results[0]) ? ANSWER_NO : ANSWER_UNKNOWN;
}
