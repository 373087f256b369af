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

/* Completes a form whose `count` terms are written and have the rounded sum of magnitudes `radius`.
 * `error` is a rounded sum of a few products. A form that overflowed, or whose error is no less
 * than its range allows anyway, becomes that range. */
static inline void affine_finish(affine *out, double centre, double error, double radius,
                                 size_t count, interval range)
{
    error = error * terms_inflation(count) + AFFINE_UNDERFLOW;
    if (!(fabs(centre) + radius + error < DBL_MAX)) {
        affine_constant(out, range);
        return;
    }
    range = affine_narrowed(range, affine_span(centre, radius + error, count));
    if (radius == 0.0 || 2.0 * error >= range.hi - range.lo) {
        affine_constant(out, range);
        return;
    }
    out->centre = centre;
    out->error = error;
    out->range = range;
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
