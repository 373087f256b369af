#include "expr/fraction.h"

#include <math.h>
#include <stdlib.h>

enum {
    LARGEST_EXPONENT = 63 /* No higher power of a fraction fits, save those of 0, 1 and -1. */
};

static const fraction NO_FRACTION = {0, 0};

static fraction whole(int64_t value)
{
    return (fraction){value, 1};
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static fraction reduced(int64_t numerator, int64_t denominator)
{
    if (numerator == INT64_MIN || denominator <= 0) {
        return NO_FRACTION;
    }
    const int64_t divisor = common_divisor(numerator, denominator);
    return (fraction){numerator / divisor, denominator / divisor};
}

static fraction negated(fraction a)
{
    return (fraction){-a.numerator, a.denominator};
}

static fraction inverted(fraction a)
{
    return (fraction){a.numerator < 0 ? -a.denominator : a.denominator, llabs(a.numerator)};
}

static fraction sum(fraction a, fraction b)
{
    if (!fraction_exists(a) || !fraction_exists(b)) {
        return NO_FRACTION;
    }
    const int64_t shared = common_divisor(a.denominator, b.denominator);
    int64_t left = 0;
    int64_t right = 0;
    int64_t denominator = 0;
    if (__builtin_mul_overflow(a.numerator, b.denominator / shared, &left) ||
        __builtin_mul_overflow(b.numerator, a.denominator / shared, &right) ||
        __builtin_add_overflow(left, right, &left) ||
        __builtin_mul_overflow(a.denominator, b.denominator / shared, &denominator)) {
        return NO_FRACTION;
    }
    return reduced(left, denominator);
}

static fraction product(fraction a, fraction b)
{
    if (!fraction_exists(a) || !fraction_exists(b)) {
        return NO_FRACTION;
    }
    const fraction left = reduced(a.numerator, b.denominator);
    const fraction right = reduced(b.numerator, a.denominator);
    int64_t numerator = 0;
    int64_t denominator = 0;
    if (__builtin_mul_overflow(left.numerator, right.numerator, &numerator) ||
        __builtin_mul_overflow(left.denominator, right.denominator, &denominator)) {
        return NO_FRACTION;
    }
    return reduced(numerator, denominator);
}

static fraction rounded_down(fraction a)
{
    if (!fraction_exists(a)) {
        return NO_FRACTION;
    }
    return whole(a.numerator / a.denominator - (a.numerator % a.denominator < 0));
}

static fraction power(fraction base, int64_t exponent)
{
    if (llabs(exponent) > LARGEST_EXPONENT) {
        return NO_FRACTION;
    }
    const fraction factor = exponent < 0 ? inverted(base) : base;
    fraction result = whole(1);
    for (int64_t i = 0; i < llabs(exponent); i++) {
        result = product(result, factor);
    }
    return result;
}

static fraction square_root(fraction a)
{
    if (a.numerator < 0) {
        return NO_FRACTION;
    }
    const fraction root =
        reduced(llround(sqrt((double)a.numerator)), llround(sqrt((double)a.denominator)));
    const fraction square = product(root, root);
    const bool exact = square.numerator == a.numerator && square.denominator == a.denominator;
    return exact ? root : NO_FRACTION;
}

static fraction compare(expr_op op, fraction a, fraction b)
{
    const fraction difference = sum(a, negated(b));
    if (!fraction_exists(difference)) {
        return NO_FRACTION;
    }
    const bool less = difference.numerator < 0;
    switch (op) {
    case EXPR_MIN:
        return less ? a : b;
    case EXPR_MAX:
        return less ? b : a;
    default:
        return whole(less);
    }
}

fraction fraction_apply(expr_op op, fraction a, fraction b)
{
    if (!fraction_exists(a) || (expr_arity(op) == 2 && !fraction_exists(b))) {
        return NO_FRACTION;
    }
    switch (op) {
    case EXPR_NEG:
        return negated(a);
    case EXPR_SQRT:
        return square_root(a);
    case EXPR_ABS:
        return a.numerator < 0 ? negated(a) : a;
    case EXPR_SIGN:
        return whole((a.numerator > 0) - (a.numerator < 0));
    case EXPR_FLOOR:
        return rounded_down(a);
    case EXPR_ADD:
        return sum(a, b);
    case EXPR_SUB:
        return sum(a, negated(b));
    case EXPR_MUL:
        return product(a, b);
    case EXPR_DIV:
        return product(a, inverted(b));
    case EXPR_POW:
        return b.denominator == 1 ? power(a, b.numerator) : NO_FRACTION;
    case EXPR_MOD:
        return sum(a, negated(product(b, rounded_down(product(a, inverted(b))))));
    case EXPR_MIN:
    case EXPR_MAX:
    case EXPR_LESS:
        return compare(op, a, b);
    case EXPR_EQUAL:
        return whole(a.numerator == b.numerator && a.denominator == b.denominator);
    default:
        return NO_FRACTION;
    }
}

fraction fraction_of_double(double value)
{
    for (int shift = 0; shift < LARGEST_EXPONENT && fabs(value) < 0x1p63; shift++) {
        if (value == floor(value)) {
            return (fraction){(int64_t)value, INT64_C(1) << shift};
        }
        value *= 2.0;
    }
    return NO_FRACTION;
}

fraction fraction_of_text(const char *text, size_t length)
{
    fraction digits = whole(0);
    int64_t zeros = 0; /* Kept out of `digits` until another digit follows, so that 1.000 fits. */
    int64_t decimals = 0;
    bool after_point = false;
    size_t i = 0;
    for (; i < length && text[i] != 'e' && text[i] != 'E'; i++) {
        if (text[i] == '.') {
            after_point = true;
            continue;
        }
        decimals += after_point;
        if (text[i] == '0') {
            zeros += digits.numerator != 0;
        } else {
            digits = sum(product(digits, power(whole(10), zeros + 1)), whole(text[i] - '0'));
            zeros = 0;
        }
    }
    const long long exponent = i < length ? strtoll(text + i + 1, NULL, 10) : 0;
    if (exponent < INT32_MIN || exponent > INT32_MAX) {
        return NO_FRACTION;
    }
    return product(digits, power(whole(10), exponent + zeros - decimals));
}

static interval enclose_whole(int64_t value)
{
    const double near = (double)value;
    if (near < 0x1p63 && (int64_t)near == value) {
        return interval_point(near);
    }
    return (interval){step_down(near), step_up(near)};
}

interval fraction_numerator(fraction a)
{
    return enclose_whole(a.numerator);
}

interval fraction_denominator(fraction a)
{
    return enclose_whole(a.denominator);
}

interval fraction_enclosure(fraction a)
{
    return interval_div(fraction_numerator(a), fraction_denominator(a));
}
