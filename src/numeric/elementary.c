/* The transcendental functions on intervals. */
#include <limits.h>

#include "numeric/interval.h"
#include "numeric/libm.h"

static const interval UNIT = {-1.0, 1.0};
static const interval NOT_NEGATIVE = {0.0, INFINITY};

/* The range of a monotone function that is exact at 0. */
static inline interval monotone(double (*function)(double), interval a)
{
    const interval first = libm_enclose_at(a.lo, function(a.lo));
    if (interval_is_point(a)) {
        return first;
    }
    return interval_hull(first, libm_enclose_at(a.hi, function(a.hi)));
}

/* The same for a function that is exact at 1, where it is 0. */
static inline interval monotone_through_one(double (*function)(double), interval a)
{
    return interval_hull(libm_enclose_at(a.lo - 1.0, function(a.lo)),
                         libm_enclose_at(a.hi - 1.0, function(a.hi)));
}

static definedness nowhere(interval *out)
{
    *out = interval_whole();
    return DEFINED_NOWHERE;
}

interval interval_exp(interval a)
{
    return interval_meet(monotone(exp, a), NOT_NEGATIVE);
}

definedness interval_log(interval *out, interval a)
{
    if (a.hi <= 0.0) {
        return nowhere(out);
    }
    *out = monotone_through_one(log, interval_meet(a, NOT_NEGATIVE));
    return a.lo > 0.0 ? DEFINED_EVERYWHERE : DEFINED_SOMEWHERE;
}

static interval pow_corner(double base, double power)
{
    const double value = pow(base, power);
    const bool exact = base == 1.0 || power == 0.0 || (base == 0.0 && power > 0.0);
    return exact ? interval_point(value) : interval_meet(libm_enclose(value), NOT_NEGATIVE);
}

/* For a base that is not negative, the power is monotone in each operand. */
static interval pow_corners(interval a, interval power)
{
    a.lo = fabs(a.lo);
    a.hi = fabs(a.hi);
    const interval first = interval_hull(pow_corner(a.lo, power.lo), pow_corner(a.hi, power.lo));
    if (interval_is_point(power)) {
        return first;
    }
    return interval_hull(first,
                         interval_hull(pow_corner(a.lo, power.hi), pow_corner(a.hi, power.hi)));
}

/* The powers of the negative part of `a`; `whole` has whole ends. */
static interval pow_negative(interval a, interval whole)
{
    const interval size = pow_corners(interval_meet(interval_neg(a), NOT_NEGATIVE), whole);
    if (!interval_is_point(whole)) {
        return (interval){-size.hi, size.hi};
    }
    return fmod(whole.lo, 2.0) == 0.0 ? size : interval_neg(size);
}

definedness interval_pow(interval *out, interval a, interval power)
{
    const interval whole = {ceil(power.lo), floor(power.hi)};
    const bool has_whole = whole.lo <= whole.hi;
    const bool is_whole = has_whole && interval_is_point(power);
    if (is_whole && fabs(power.lo) <= INT_MAX) {
        return interval_pow_int(out, a, (int)power.lo);
    }
    if (power.lo == 0.5 && power.hi == 0.5) {
        return interval_sqrt(out, a);
    }
    const bool above = a.hi > 0.0 || (a.hi == 0.0 && power.hi >= 0.0);
    const bool below = a.lo < 0.0 && has_whole;
    if (!above && !below) {
        return nowhere(out);
    }
    *out = above ? pow_corners(interval_meet(a, NOT_NEGATIVE), power) : pow_negative(a, whole);
    if (above && below) {
        *out = interval_hull(*out, pow_negative(a, whole));
    }
    const bool gaps = (a.lo < 0.0 && !is_whole) || (interval_contains(a, 0.0) && power.lo < 0.0);
    return gaps ? DEFINED_SOMEWHERE : DEFINED_EVERYWHERE;
}

/* The whole numbers k for which (k + phase) * pi may lie in `a`: from *first to *last. False if
 * `a` lies too far out to tell. */
static bool half_turns(int64_t *first, int64_t *last, interval a, double phase)
{
    const double size = interval_magnitude(a);
    if (!(size < 0x1p50)) {
        return false;
    }
    const double slack = (size + 1.0) * 0x1p-51;
    const double from = a.lo * M_1_PI - phase - slack, to = a.hi * M_1_PI - phase + slack;
    *first = (int64_t)from + ((double)(int64_t)from < from);
    *last = (int64_t)to - ((double)(int64_t)to > to);
    return true;
}

interval libm_wave_range(interval a, double phase, double at_lo, double at_hi)
{
    interval range = interval_hull(libm_enclose_at(a.lo, at_lo), libm_enclose_at(a.hi, at_hi));
    if (!interval_is_point(a)) {
        int64_t first, last;
        if (!half_turns(&first, &last, a, phase) || last > first) {
            return UNIT;
        }
        if (last == first) {
            range = interval_hull(range, interval_point(first % 2 == 0 ? 1.0 : -1.0));
        }
    }
    return interval_meet(range, UNIT);
}

static inline interval wave(double (*function)(double), double phase, interval a)
{
    if (!(a.hi - a.lo < 7.0)) {
        return UNIT;
    }
    const double at_lo = function(a.lo);
    return libm_wave_range(a, phase, at_lo, interval_is_point(a) ? at_lo : function(a.hi));
}

interval interval_sin(interval a)
{
    return wave(sin, 0.5, a);
}

interval interval_cos(interval a)
{
    return wave(cos, 0.0, a);
}

definedness interval_tan(interval *out, interval a)
{
    /* The poles are irrational, so no point is one. */
    int64_t first, last;
    if (!interval_is_point(a) && (!half_turns(&first, &last, a, 0.5) || first <= last)) {
        *out = interval_whole();
        return DEFINED_SOMEWHERE;
    }
    *out = monotone(tan, a);
    return DEFINED_EVERYWHERE;
}

definedness interval_asin(interval *out, interval a)
{
    if (a.lo > 1.0 || a.hi < -1.0) {
        return nowhere(out);
    }
    *out = monotone(asin, interval_meet(a, UNIT));
    return interval_covers(UNIT, a) ? DEFINED_EVERYWHERE : DEFINED_SOMEWHERE;
}

definedness interval_acos(interval *out, interval a)
{
    if (a.lo > 1.0 || a.hi < -1.0) {
        return nowhere(out);
    }
    *out = monotone_through_one(acos, interval_meet(a, UNIT));
    return interval_covers(UNIT, a) ? DEFINED_EVERYWHERE : DEFINED_SOMEWHERE;
}

interval interval_atan(interval a)
{
    return monotone(atan, a);
}

static interval angle(double y, double x)
{
    if (y == 0.0) {
        return x < 0.0 ? interval_pi() : interval_point(0.0);
    }
    return libm_enclose(atan2(y, x));
}

interval interval_atan2(interval y, interval x)
{
    const interval circle = {-interval_pi().hi, interval_pi().hi};
    if (x.lo < 0.0 && y.lo < 0.0 && y.hi >= 0.0) {
        return circle;
    }
    /* Away from the cut, a box is seen between two of its corners. */
    const interval low = interval_hull(angle(y.lo, x.lo), angle(y.lo, x.hi));
    const interval high = interval_hull(angle(y.hi, x.lo), angle(y.hi, x.hi));
    return interval_meet(interval_hull(low, high), circle);
}

interval interval_sinh(interval a)
{
    return monotone(sinh, a);
}

interval interval_cosh(interval a)
{
    return interval_meet(monotone(cosh, interval_abs(a)), (interval){1.0, INFINITY});
}

interval interval_tanh(interval a)
{
    return interval_meet(monotone(tanh, a), UNIT);
}

interval interval_sigmoid(interval a)
{
    const interval one = interval_point(1.0);
    const interval value = interval_div(one, interval_add(one, interval_exp(interval_neg(a))));
    return interval_meet(value, (interval){0.0, 1.0});
}

interval interval_normal_cdf(interval a)
{
    const interval root_half = {0x1.6a09e667f3bccp-1, 0x1.6a09e667f3bcdp-1};
    const interval twice = monotone(erfc, interval_mul(interval_neg(a), root_half));
    return interval_meet(interval_scale(twice, 0.5), (interval){0.0, 1.0});
}
