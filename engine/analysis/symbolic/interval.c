#include "engine/analysis/symbolic/interval.h"

static const double LARGEST = 0x1p52;

Interval interval_between(double low, double high)
{
    return (Interval){low < -LARGEST ? -INFINITY : MIN(low, LARGEST),
                      high > LARGEST ? INFINITY : MAX(high, -LARGEST)};
}

Interval interval_join(Interval a, Interval b)
{
    return (Interval){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static double product(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static double quotient(double a, double b)
{
    return isinf(a) ? a : trunc(a / b);
}

static double shifted_down(double a, double power)
{
    return floor(a / power);
}

/* For an operation that is monotonic in each operand. */
static Interval corners(double (*operation)(double, double), Interval a, Interval b)
{
    const double values[] = {operation(a.low, b.low), operation(a.low, b.high),
                             operation(a.high, b.low), operation(a.high, b.high)};
    return interval_between(MIN(MIN(values[0], values[1]), MIN(values[2], values[3])),
                            MAX(MAX(values[0], values[1]), MAX(values[2], values[3])));
}

static Interval of_shift(Operator op, Interval a, Interval count)
{
    if (!interval_holds((Interval){0, 63}, count))
        return INTERVAL_ALL;
    return corners(op == OP_SHIFT_LEFT ? product : shifted_down, a,
                   (Interval){exp2(count.low), exp2(count.high)});
}

static Interval of_remainder(Interval a, Interval b)
{
    if (b.low <= 0)
        return INTERVAL_ALL;
    if (interval_holds((Interval){0, b.low - 1}, a))
        return a;
    if (interval_is_finite(a) && a.low == a.high && b.low == b.high)
        return (Interval){fmod(a.low, b.low), fmod(a.low, b.low)};
    return (Interval){MAX(MIN(a.low, 0), 1 - b.high), MIN(MAX(a.high, 0), b.high - 1)};
}

static Interval of_bits(Operator op, Interval a, Interval b)
{
    if (op == OP_AND && (a.low >= 0 || b.low >= 0))
        return (Interval){0, MIN(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY)};
    if (a.low < 0 || b.low < 0)
        return INTERVAL_ALL;
    const double larger = MAX(a.high, b.high);
    return interval_between(0, isinf(larger) ? larger : exp2(g_bit_storage((gulong)larger)) - 1);
}

static Interval truth(bool always, bool never)
{
    return (Interval){always, !never};
}

static bool is_zero(Interval a)
{
    return a.low == 0 && a.high == 0;
}

static bool lacks_zero(Interval a)
{
    return a.low > 0 || a.high < 0;
}

Interval interval_of(Operator op, Interval a, Interval b)
{
    const Interval difference = interval_between(a.low - b.high, a.high - b.low);
    switch (op) {
    case OP_ADD:
        return interval_between(a.low + b.low, a.high + b.high);
    case OP_SUBTRACT:
        return difference;
    case OP_MULTIPLY:
        return corners(product, a, b);
    case OP_DIVIDE:
        return b.low > 0 ? corners(quotient, a, b) : INTERVAL_ALL;
    case OP_REMAINDER:
        return of_remainder(a, b);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return of_shift(op, a, b);
    case OP_LESS:
        return truth(a.high < b.low, a.low >= b.high);
    case OP_LESS_EQUAL:
        return truth(a.high <= b.low, a.low > b.high);
    case OP_GREATER:
        return interval_of(OP_LESS, b, a);
    case OP_GREATER_EQUAL:
        return interval_of(OP_LESS_EQUAL, b, a);
    case OP_EQUAL:
        return truth(is_zero(difference), lacks_zero(difference));
    case OP_NOT_EQUAL:
        return truth(lacks_zero(difference), is_zero(difference));
    case OP_LOGICAL_AND:
        return truth(lacks_zero(a) && lacks_zero(b), is_zero(a) || is_zero(b));
    case OP_LOGICAL_OR:
        return truth(lacks_zero(a) || lacks_zero(b), is_zero(a) && is_zero(b));
    case OP_NOT:
        return truth(is_zero(a), lacks_zero(a));
    default:
        return of_bits(op, a, b);
    }
}

Interval interval_of_type(unsigned size, bool is_signed)
{
    const double count = exp2(CHAR_BIT * size);
    return is_signed ? interval_between(-count / 2, count / 2 - 1) : interval_between(0, count - 1);
}

Interval interval_fitted(Interval value, unsigned size, bool is_signed)
{
    const Interval type = interval_of_type(size, is_signed);
    if (!interval_is_finite(type) || !interval_is_finite(value))
        return type;
    const double count = type.high - type.low + 1;
    const double cut = floor((value.low - type.low) / count) * count;
    return value.high - cut <= type.high ? (Interval){value.low - cut, value.high - cut} : type;
}
