/* Interval arithmetic whose results contain the exact real answer. Nothing here allocates. */
#ifndef SMALTO_NUMERIC_INTERVAL_H
#define SMALTO_NUMERIC_INTERVAL_H

#include <stdbool.h>

#include "numeric/pair.h"
#include "numeric/rounding.h"

/* The real numbers from lo to hi, both included. An end may be infinite, but never NaN; lo is
 * never +infinity and hi never -infinity. */
typedef struct {
    double lo, hi;
} interval;

/* Where on its operands a partial function has a value. Its result encloses the values at the
 * points where it has one, and is the whole line for DEFINED_NOWHERE. */
typedef enum {
    DEFINED_EVERYWHERE,
    DEFINED_SOMEWHERE, /* Neither of the others is proved. */
    DEFINED_NOWHERE
} definedness;

static inline interval interval_point(double x)
{
    return (interval){x, x};
}

static inline interval interval_whole(void)
{
    return (interval){-INFINITY, INFINITY};
}

static inline interval interval_pi(void)
{
    return (interval){0x1.921fb54442d18p+1, 0x1.921fb54442d19p+1};
}

static inline bool interval_is_point(interval a)
{
    return a.lo == a.hi;
}

static inline bool interval_is_bounded(interval a)
{
    return a.lo > -INFINITY && a.hi < INFINITY;
}

static inline bool interval_contains(interval a, double x)
{
    return a.lo <= x && x <= a.hi;
}

/* Whether all of `inner` lies in `a`. */
static inline bool interval_covers(interval a, interval inner)
{
    return a.lo <= inner.lo && inner.hi <= a.hi;
}

/* The largest absolute value in `a`. */
static inline double interval_magnitude(interval a)
{
    return greater(-a.lo, a.hi);
}

static inline interval interval_hull(interval a, interval b)
{
    return (interval){lesser(a.lo, b.lo), greater(a.hi, b.hi)};
}

/* The common part; lo > hi if there is none. */
static inline interval interval_meet(interval a, interval b)
{
    return (interval){greater(a.lo, b.lo), lesser(a.hi, b.hi)};
}

/* A finite double inside `a`, near its middle. */
static inline double interval_middle(interval a)
{
    const double middle = 0.5 * a.lo + 0.5 * a.hi;
    return lesser(greater(isfinite(middle) ? middle : 0.0, a.lo), a.hi);
}

/* At least the distance from the finite `centre` to the farther end of `a`. */
static inline double interval_reach(interval a, double centre)
{
    const pair reach = pair_add_up((pair){a.hi, centre}, -(pair){centre, a.lo});
    return greater(reach[0], reach[1]);
}

/* The arithmetic below gives the exact result whenever it is a double, so whole numbers stay
 * points. */
static inline interval interval_neg(interval a)
{
    return (interval){0.0 - a.hi, 0.0 - a.lo};
}

static inline interval interval_add(interval a, interval b)
{
    const pair sum = pair_add_up((pair){-a.lo, a.hi}, (pair){-b.lo, b.hi});
    return (interval){0.0 - sum[0], sum[1]};
}

static inline interval interval_sub(interval a, interval b)
{
    return interval_add(a, (interval){-b.hi, -b.lo});
}

/* `factor` is finite. */
static inline interval interval_scale(interval a, double factor)
{
    return factor >= 0.0 ? (interval){mul_down(a.lo, factor), mul_up(a.hi, factor)}
                         : (interval){mul_down(a.hi, factor), mul_up(a.lo, factor)};
}

interval interval_mul(interval a, interval b);
interval interval_square(interval a);
/* Encloses the quotients by the divisors other than 0. */
interval interval_div(interval a, interval b);
/* The same, and says whether a divisor is 0. */
definedness interval_quotient(interval *out, interval a, interval b);

static inline interval interval_min(interval a, interval b)
{
    return (interval){lesser(a.lo, b.lo), lesser(a.hi, b.hi)};
}

static inline interval interval_max(interval a, interval b)
{
    return (interval){greater(a.lo, b.lo), greater(a.hi, b.hi)};
}

/* a * b, where b is at least 0. */
static inline interval interval_mul_positive(interval a, interval b)
{
    return (interval){mul_down(a.lo, a.lo >= 0.0 ? b.lo : b.hi),
                      mul_up(a.hi, a.hi >= 0.0 ? b.hi : b.lo)};
}

static inline interval interval_abs(interval a)
{
    return (interval){greater(greater(a.lo, -a.hi), 0.0), fabs(interval_magnitude(a))};
}

/* -1, 0 or 1. */
interval interval_sign(interval a);
interval interval_floor(interval a);
/* a - b * floor(a / b), which has the sign of b. No value if b is 0. */
definedness interval_mod(interval *out, interval a, interval b);

/* a^0 is 1 for every a. No value for 0 to a negative power. */
definedness interval_pow_int(interval *out, interval a, int power);
/* As above, and no value for a negative base unless the power is whole. */
definedness interval_pow(interval *out, interval a, interval power);
definedness interval_sqrt(interval *out, interval a);
definedness interval_log(interval *out, interval a);
interval interval_exp(interval a);

interval interval_sin(interval a);
interval interval_cos(interval a);
definedness interval_tan(interval *out, interval a);
definedness interval_asin(interval *out, interval a);
definedness interval_acos(interval *out, interval a);
interval interval_atan(interval a);
/* The angle in (-pi, pi] of the point (x, y), and 0 at the origin. A zero has no sign. */
interval interval_atan2(interval y, interval x);

interval interval_sinh(interval a);
interval interval_cosh(interval a);
interval interval_tanh(interval a);
/* 1 / (1 + exp(-a)). */
interval interval_sigmoid(interval a);
/* The standard normal distribution function, to a relative 2e-12 down to values of 1e-290. For
 * the upper tail, negate the operand. An operand's infinite end gives exactly 0 or 1. */
interval interval_normal_cdf(interval a);

#endif
