/* What the operations on affine forms share: finishing a result, and lines that stand for curves.
 */
#ifndef SMALTO_NUMERIC_LINE_H
#define SMALTO_NUMERIC_LINE_H

#include "numeric/affine.h"
#include "numeric/terms.h"

/* Added to an error to cover all underflows. Its square is still a normal number. */
#define AFFINE_UNDERFLOW 0x1p-500

/* The values within `radius` of `centre`, where `radius` is a rounded sum of `count` magnitudes.
 * An end may be NaN. */
static inline interval affine_span(double centre, double radius, size_t count)
{
    const double reach = radius * terms_inflation(count) + fabs(centre) * (2.0 * ROUNDING_UNIT);
    return (interval){centre - reach, centre + reach};
}

/* `range` narrowed to `span`, whose ends may be NaN. If they do not meet, the set is empty and any
 * answer is right, so the range stays a proper interval. */
static inline interval affine_narrowed(interval range, interval span)
{
    const interval both = interval_meet(span, range);
    return both.lo <= both.hi ? both : range;
}

/* As interval_mul, but quicker, and exact only where a product of ends is a round number: one whose
 * last 24 bits are 0, as those of 0, infinity and NaN are too. */
__attribute__((always_inline)) static inline interval affine_range_product(interval a, interval b)
{
    const double p = a.lo * b.lo, q = a.lo * b.hi, r = a.hi * b.lo, s = a.hi * b.hi;
    const uint64_t last = 0xffffff;
    if ((double_bits(p) & last) == 0 || (double_bits(q) & last) == 0 ||
        (double_bits(r) & last) == 0 || (double_bits(s) & last) == 0) {
        return interval_mul(a, b);
    }
    const uint64_t lo = double_bits(lesser(lesser(p, q), lesser(r, s)));
    const uint64_t hi = double_bits(greater(greater(p, q), greater(r, s)));
    return (interval){double_from_bits(lo - 1 + 2 * (lo >> 63)),
                      double_from_bits(hi + 1 - 2 * (hi >> 63))};
}

/* Completes a form whose `count` terms are written and have the rounded sum of magnitudes `radius`.
 * `error` is a rounded sum of a few products. A form that nears overflow, or whose error is no less
 * than its range allows anyway, becomes that range. */
__attribute__((always_inline)) static inline void
affine_finish(affine *out, double centre, double error, double radius, size_t count, interval range)
{
    /* Operations wait for each other's ranges, so the way to the range is kept short. */
    const double inflation = terms_inflation(count);
    const double rest =
        radius * inflation + (fabs(centre) * (2.0 * ROUNDING_UNIT) + 2.0 * AFFINE_UNDERFLOW);
    const double reach = error * inflation + rest;
    error = error * inflation + AFFINE_UNDERFLOW;
    const interval both = interval_meet((interval){centre - reach, centre + reach}, range);
    if (__builtin_expect(!(reach < 0x1p960 && radius != 0.0 && 2.0 * error < both.hi - both.lo),
                         0)) {
        affine_constant(out, both.lo <= both.hi ? both : range);
        return;
    }
    out->centre = centre;
    out->error = error;
    out->range = both;
    out->count = count;
}

/* Says of a function f, over some operand's range, that f(x) lies in `range` and within `deviation`
 * of value + slope * (x - anchor). The deviation may fall short by a few roundings of its own. A
 * line with a NaN or an infinity in it says no more than its range. */
typedef struct {
    double slope, anchor, value, deviation;
    interval range;
} line;

/* f(a). */
void line_apply(affine *out, const affine *a, const line *f);

/* a * f(b). `range` encloses the result. */
void line_multiply(affine *out, const affine *a, const affine *b, const line *f, interval range);

/* p * a + q * b + offset. `range` encloses the result. */
void line_combine(affine *out, double p, const affine *a, double q, const affine *b,
                  interval offset, interval range);

#endif
