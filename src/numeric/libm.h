/* How far the C library's functions are trusted. For src/numeric and its tests. */
#ifndef SMALTO_NUMERIC_LIBM_H
#define SMALTO_NUMERIC_LIBM_H

#include "numeric/interval.h"

/* A result is taken to be within this share of the true value: at least 8 units in the last
 * place. The tests measure each function against it. */
#define LIBM_MARGIN 0x1p-49

/* Encloses the true value of a function for which the library returned `y`. */
static inline interval libm_enclose(double y)
{
    /* Near underflow the error is absolute, and the floor keeps the product normal. */
    const double margin = greater(fabs(y), 0x1p-970) * LIBM_MARGIN;
    return (interval){lesser(y, DBL_MAX) - lesser(margin, DBL_MAX * LIBM_MARGIN),
                      greater(y, -DBL_MAX) + lesser(margin, DBL_MAX * LIBM_MARGIN)};
}

/* The same for a function whose value at `x` = 0 is exact. */
static inline interval libm_enclose_at(double x, double y)
{
    return x == 0.0 ? interval_point(y + 0.0) : libm_enclose(y);
}

/* The range over the bounded `a` of the sine (`phase` 0.5) or the cosine (`phase` 0), from the
 * library's values at the ends. */
interval libm_wave_range(interval a, double phase, double at_lo, double at_hi);

#endif
