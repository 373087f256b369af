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

/* As interval_mul, but quicker, and exact only for two points or where an end of the result is a
 * round number: one whose last 24 bits are 0, as those of 0 and infinity are too. */
__attribute__((always_inline)) static inline interval affine_range_product(interval a, interval b)
{
    /* The first of each pair works towards minus the lower end, and the second the upper. */
    const pair from_lo = (pair){-a.lo, a.lo}, from_hi = (pair){-a.hi, a.hi};
    const pair ends = pair_max(pair_max(from_lo * b.lo, from_lo * b.hi),
                               pair_max(from_hi * b.lo, from_hi * b.hi));
    const pair_bits last = (pair_bits)ends & 0xffffff;
    const double widths = (a.hi - a.lo) + (b.hi - b.lo);
    if (__builtin_expect(!(widths > 0.0 && widths <= DBL_MAX) || last[0] == 0 || last[1] == 0, 0)) {
        return interval_mul(a, b);
    }
    const pair stepped = (pair)((pair_bits)ends + ((pair_bits)(ends < 0.0) | 1));
    return (interval){-stepped[0], stepped[1]};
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
