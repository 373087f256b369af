#include "policy/forest/rounding.h"

#include <math.h>

static const double UNIT = FLT_EPSILON / 2;

void terms_allow(forest_terms *term, double value)
{
    if (value == 0.0) {
        return;
    }
    const uint64_t bits = double_bits(value);
    const int last_digit = (int)(bits >> 52 & 2047) - 1075 + __builtin_ctzll(bits | 1ULL << 52);
    term->count = 1;
    term->size = greater(term->size, fabs(value));
    term->fineness = 1024 - last_digit > term->fineness ? 1024 - last_digit : term->fineness;
}

void terms_join(forest_terms *sum, forest_terms more)
{
    sum->count += more.count;
    sum->size = add_up(sum->size, more.size);
    sum->fineness = more.fineness > sum->fineness ? more.fineness : sum->fineness;
}

/* Whether every sum of some of the terms is a normal float32, or 0. */
static bool sums_exactly(forest_terms sum)
{
    const int last_digit = 1024 - sum.fineness;
    return last_digit >= FLT_MIN_EXP && sum.size <= ldexp(1.0, last_digit + FLT_MANT_DIG);
}

double rounding_of_column(const forest *trees, size_t column, forest_terms leaves)
{
    forest_terms base = {0};
    terms_allow(&base, trees->base[column]);
    forest_terms sum = leaves;
    terms_join(&sum, base);
    if (!trees->rounds || sum.count == 0) {
        return 0.0;
    }
    const bool divides = trees->divisor != 1.0;
    if (sum.count == 1 && !trees->wide_values && !divides) {
        return 0.0;
    }
    if (!divides && sum.size <= FLT_MAX && sums_exactly(sum)) {
        return 0.0;
    }
    /* A term meets at most count - 1 additions, a reciprocal and a product. One more rounding
     * narrows a double: in the runtime, or in the exporter, so that a vote that was tied as trained
     * is covered as well. */
    const double roundings = (double)sum.count + (divides ? 2.0 : 0.0);
    const double share = 1.0001 * expm1(roundings * UNIT);
    if (sum.size * (1.0 + share) >= FLT_MAX) {
        return INFINITY;
    }
    return share * (base.size + leaves.size / trees->divisor) + 2.0 * roundings * FLT_MIN;
}

interval rounding_hull(interval x)
{
    return interval_hull(x, (interval){(float)x.lo, (float)x.hi});
}

double rounding_step(interval x)
{
    const double size = interval_magnitude(x);
    return size <= FLT_MAX ? 1.0001 * UNIT * size + FLT_MIN : INFINITY;
}
