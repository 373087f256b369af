/* The algebraic operations on intervals. */
#include "numeric/interval.h"

/* Whether the product of an end of `a` and an end of `b` may be exact. */
static bool ends_may_multiply_exactly(interval a, interval b)
{
    const uint64_t leading = UINT64_C(1) << 52;
    const uint64_t a_lo = double_bits(a.lo) | leading, a_hi = double_bits(a.hi) | leading;
    const uint64_t b_lo = double_bits(b.lo) | leading, b_hi = double_bits(b.hi) | leading;
    /* x | -x has ones from the lowest one of x upward, so `&` keeps the longer run of zeros. */
    const uint64_t zeros_a = (a_lo | -a_lo) & (a_hi | -a_hi);
    const uint64_t zeros_b = (b_lo | -b_lo) & (b_hi | -b_hi);
    return __builtin_ctzll(zeros_a) + __builtin_ctzll(zeros_b) >= 52;
}

static interval mul_by_signs(interval a, interval b)
{
    if (b.lo >= 0.0) {
        return interval_mul_positive(a, b);
    }
    if (b.hi <= 0.0) {
        return interval_mul_positive(interval_neg(a), interval_neg(b));
    }
    return (interval){lesser(mul_down(a.lo, b.hi), mul_down(a.hi, b.lo)),
                      greater(mul_up(a.lo, b.lo), mul_up(a.hi, b.hi))};
}

interval interval_mul(interval a, interval b)
{
    if (ends_may_multiply_exactly(a, b)) {
        return mul_by_signs(a, b);
    }
    /* No end is 0 or infinite here, so no product is NaN. */
    const double p = a.lo * b.lo, q = a.lo * b.hi, r = a.hi * b.lo, s = a.hi * b.hi;
    return (interval){step_down(lesser(lesser(p, q), lesser(r, s))),
                      step_up(greater(greater(p, q), greater(r, s)))};
}

interval interval_square(interval a)
{
    const interval size = interval_abs(a);
    return (interval){greater(mul_down(size.lo, size.lo), 0.0), mul_up(size.hi, size.hi)};
}

/* b.lo >= 0 and b.hi > 0. */
static interval div_by_positive(interval a, interval b)
{
    interval out = interval_whole();
    if (a.lo >= 0.0 || b.lo > 0.0) {
        out.lo = div_down(a.lo, a.lo >= 0.0 ? b.hi : b.lo);
    }
    if (a.hi <= 0.0 || b.lo > 0.0) {
        out.hi = div_up(a.hi, a.hi <= 0.0 ? b.hi : b.lo);
    }
    return out;
}

interval interval_div(interval a, interval b)
{
    if (b.lo >= 0.0) {
        return b.hi > 0.0 ? div_by_positive(a, b) : interval_whole();
    }
    if (b.hi <= 0.0) {
        return div_by_positive(interval_neg(a), interval_neg(b));
    }
    return a.lo == 0.0 && a.hi == 0.0 ? a : interval_whole();
}

static definedness defined_off_zero(interval a)
{
    if (!interval_contains(a, 0.0)) {
        return DEFINED_EVERYWHERE;
    }
    return interval_is_point(a) ? DEFINED_NOWHERE : DEFINED_SOMEWHERE;
}

definedness interval_quotient(interval *out, interval a, interval b)
{
    *out = interval_div(a, b);
    return defined_off_zero(b);
}

static double sign_of(double x)
{
    return (x > 0.0) - (x < 0.0);
}

interval interval_sign(interval a)
{
    return (interval){sign_of(a.lo), sign_of(a.hi)};
}

interval interval_floor(interval a)
{
    return (interval){floor(a.lo), floor(a.hi)};
}

static interval mod_points(double a, double b)
{
    const double rest = fmod(a, b) + 0.0; /* Exact, with the sign of a. */
    const bool wraps = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    return interval_add(interval_point(rest), interval_point(wraps ? b : 0.0));
}

definedness interval_mod(interval *out, interval a, interval b)
{
    const definedness defined = defined_off_zero(b);
    if (defined == DEFINED_NOWHERE) {
        *out = interval_whole();
    } else if (interval_is_point(a) && interval_is_point(b)) {
        *out = mod_points(a.lo, b.lo);
    } else {
        const interval turns = interval_floor(interval_div(a, b));
        *out = interval_meet(interval_sub(a, interval_mul(turns, b)),
                             interval_hull(b, interval_point(0.0)));
    }
    return defined;
}

/* `a` is not negative. */
static interval natural_power(interval a, unsigned power)
{
    interval result = (power & 1) != 0 ? a : interval_point(1.0);
    for (power /= 2; power != 0; power /= 2) {
        a = interval_square(a);
        if ((power & 1) != 0) {
            result = interval_mul_positive(result, a);
            result.lo = greater(result.lo, 0.0);
        }
    }
    return result;
}

static interval signed_power(interval a, unsigned power)
{
    if (power % 2 == 0) {
        return natural_power(interval_abs(a), power);
    }
    const interval zero = interval_point(0.0);
    const interval above = natural_power(interval_max(a, zero), power);
    const interval below = natural_power(interval_max(interval_neg(a), zero), power);
    return interval_sub(above, below);
}

definedness interval_pow_int(interval *out, interval a, int power)
{
    if (power >= 0) {
        *out = signed_power(a, (unsigned)power);
        return DEFINED_EVERYWHERE;
    }
    *out = interval_div(interval_point(1.0), signed_power(a, 0U - (unsigned)power));
    return defined_off_zero(a);
}

/* IEEE 754 rounds a square root correctly, so one step is enough. */
static interval sqrt_point(double x)
{
    const double root = sqrt(x);
    if (mul_down(root, root) == x && mul_up(root, root) == x) {
        return interval_point(root);
    }
    return (interval){step_down(root), step_up(root)};
}

definedness interval_sqrt(interval *out, interval a)
{
    if (a.hi < 0.0) {
        *out = interval_whole();
        return DEFINED_NOWHERE;
    }
    *out = (interval){sqrt_point(greater(a.lo, 0.0)).lo, sqrt_point(a.hi).hi};
    return a.lo >= 0.0 ? DEFINED_EVERYWHERE : DEFINED_SOMEWHERE;
}
