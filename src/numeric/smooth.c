/* The smooth functions on affine forms. */
#include "numeric/affine.h"
#include "numeric/curve.h"
#include "numeric/libm.h"

static const interval ONE = {1.0, 1.0};
static const interval UNIT = {-1.0, 1.0};
static const interval NOT_NEGATIVE = {0.0, INFINITY};

/* Up to this width, a function with f'' = +-f is fitted from its two ends alone. */
#define NARROW 1.0

/* f(a), where `x` is the part of a's range on which f has values. */
static void apply(affine *out, const affine *a, interval x, curve f)
{
    if (a->count == 0) {
        affine_constant(out, curve_range(&f, x));
    } else {
        const line fit = curve_fit(&f, x);
        line_apply(out, a, &fit);
    }
}

/* The same for a function that has values on `domain` only. */
static definedness apply_partial(affine *out, const affine *a, interval domain, curve f)
{
    if (interval_covers(domain, a->range)) {
        apply(out, a, a->range, f);
        return DEFINED_EVERYWHERE;
    }
    interval range;
    const definedness defined = f.partial(&range, a->range);
    const interval x = interval_meet(a->range, domain);
    if (x.lo < x.hi && interval_is_bounded(range)) {
        apply(out, a, x, f);
    } else {
        affine_constant(out, range);
    }
    return defined;
}

static bool is_narrow(const affine *a)
{
    return a->count != 0 && a->range.hi - a->range.lo <= NARROW && a->range.lo < a->range.hi;
}

/* f(a) for a function with f'' = sign * f, from the library's values at the ends. Taking f'' as
 * linear between them leaves a cubic, and the fourth derivative, which is f, bounds the rest. */
static void apply_narrow(affine *out, const affine *a, double sign, double at_lo, double at_hi,
                         interval range)
{
    const double width = a->range.hi - a->range.lo, reach_squared = 0.25 * width * width;
    const double size = interval_magnitude(range), rise = at_hi - at_lo;
    const double half_sag = 0.125 * sign * (at_lo + at_hi) * reach_squared;
    const double cubic = 0.0321 * fabs(rise) * reach_squared;
    const double quartic = 0.2084 * size * reach_squared * reach_squared;
    const double rounded = 2.0 * LIBM_MARGIN * greater(size, 0x1p-970);
    const line f = {rise / width, a->range.lo, at_lo - half_sag,
                    fabs(half_sag) + cubic + quartic + rounded, range};
    line_apply(out, a, &f);
}

static interval bend_back(const curve *f, interval x, interval y)
{
    (void)f, (void)x;
    return interval_neg(y);
}

static interval bend_away(const curve *f, interval x, interval y)
{
    (void)f, (void)x;
    return y;
}

void affine_sin(affine *out, const affine *a)
{
    if (is_narrow(a)) {
        const double at_lo = sin(a->range.lo), at_hi = sin(a->range.hi);
        apply_narrow(out, a, -1.0, at_lo, at_hi, libm_wave_range(a->range, 0.5, at_lo, at_hi));
    } else {
        apply(out, a, a->range, (curve){.total = interval_sin, .bend = bend_back, .turns = true});
    }
}

void affine_cos(affine *out, const affine *a)
{
    if (is_narrow(a)) {
        const double at_lo = cos(a->range.lo), at_hi = cos(a->range.hi);
        apply_narrow(out, a, -1.0, at_lo, at_hi, libm_wave_range(a->range, 0.0, at_lo, at_hi));
    } else {
        apply(out, a, a->range, (curve){.total = interval_cos, .bend = bend_back, .turns = true});
    }
}

void affine_exp(affine *out, const affine *a)
{
    if (is_narrow(a)) {
        const interval x = a->range;
        const double at_lo = exp(x.lo), at_hi = exp(x.hi);
        const interval range = {greater(libm_enclose_at(x.lo, at_lo).lo, 0.0),
                                libm_enclose_at(x.hi, at_hi).hi};
        apply_narrow(out, a, 1.0, at_lo, at_hi, range);
    } else {
        apply(out, a, a->range, (curve){.total = interval_exp, .bend = bend_away});
    }
}

void affine_sinh(affine *out, const affine *a)
{
    apply(out, a, a->range, (curve){.total = interval_sinh, .bend = bend_away});
}

void affine_cosh(affine *out, const affine *a)
{
    apply(out, a, a->range, (curve){.total = interval_cosh, .bend = bend_away, .turns = true});
}

static interval tanh_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)x;
    return interval_mul(interval_scale(y, -2.0), interval_sub(ONE, interval_square(y)));
}

void affine_tanh(affine *out, const affine *a)
{
    apply(out, a, a->range, (curve){.total = interval_tanh, .bend = tanh_bend});
}

static interval sigmoid_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)x;
    return interval_mul(interval_mul(y, interval_sub(ONE, y)),
                        interval_sub(ONE, interval_scale(y, 2.0)));
}

void affine_sigmoid(affine *out, const affine *a)
{
    apply(out, a, a->range, (curve){.total = interval_sigmoid, .bend = sigmoid_bend});
}

static interval tan_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)x;
    return interval_mul(interval_scale(y, 2.0), interval_add(ONE, interval_square(y)));
}

definedness affine_tan(affine *out, const affine *a)
{
    interval range;
    const definedness defined = interval_tan(&range, a->range);
    if (defined == DEFINED_EVERYWHERE && a->count != 0) {
        apply(out, a, a->range, (curve){.partial = interval_tan, .bend = tan_bend});
    } else {
        affine_constant(out, range);
    }
    return defined;
}

static interval atan_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)y;
    return interval_div(interval_scale(x, -2.0),
                        interval_square(interval_add(ONE, interval_square(x))));
}

void affine_atan(affine *out, const affine *a)
{
    apply(out, a, a->range, (curve){.total = interval_atan, .bend = atan_bend});
}

static interval asin_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)y;
    const interval rest = interval_meet(interval_sub(ONE, interval_square(x)), NOT_NEGATIVE);
    interval root;
    (void)interval_sqrt(&root, rest);
    return interval_div(x, interval_mul(rest, root));
}

static interval acos_bend(const curve *f, interval x, interval y)
{
    return interval_neg(asin_bend(f, x, y));
}

definedness affine_asin(affine *out, const affine *a)
{
    return apply_partial(out, a, UNIT, (curve){.partial = interval_asin, .bend = asin_bend});
}

definedness affine_acos(affine *out, const affine *a)
{
    return apply_partial(out, a, UNIT, (curve){.partial = interval_acos, .bend = acos_bend});
}

static interval log_bend(const curve *f, interval x, interval y)
{
    (void)f, (void)y;
    return interval_div(interval_point(-1.0), interval_square(x));
}

static const curve LOG = {.partial = interval_log, .bend = log_bend};

definedness affine_log(affine *out, const affine *a)
{
    return apply_partial(out, a, (interval){DBL_TRUE_MIN, INFINITY}, LOG);
}

static interval sqrt_bend(const curve *f, interval x, interval y)
{
    (void)f;
    return interval_div(interval_point(-0.25), interval_mul(x, y));
}

definedness affine_sqrt(affine *out, const affine *a)
{
    return apply_partial(out, a, NOT_NEGATIVE,
                         (curve){.partial = interval_sqrt, .bend = sqrt_bend});
}

static interval power_bend(const curve *f, interval x, interval y)
{
    (void)y;
    interval lower;
    (void)interval_pow(&lower, x, interval_sub(f->power, interval_point(2.0)));
    return interval_mul(interval_mul(f->power, interval_sub(f->power, ONE)), lower);
}

/* a to a power that does not depend on the symbols. */
static definedness fixed_power(affine *out, const affine *a, interval power)
{
    if (interval_is_point(power) && (power.lo == 1.0 || power.lo == 2.0)) {
        (power.lo == 1.0 ? affine_copy : affine_square)(out, a);
        return DEFINED_EVERYWHERE;
    }
    interval range;
    const definedness defined = interval_pow(&range, a->range, power);
    if (defined != DEFINED_EVERYWHERE || a->count == 0 || interval_is_point(range)) {
        affine_constant(out, range);
    } else {
        const bool turns = a->range.lo < 0.0 && a->range.hi > 0.0;
        apply(out, a, a->range, (curve){.power = power, .bend = power_bend, .turns = turns});
    }
    return defined;
}

definedness affine_pow_int(affine *out, const affine *a, int power)
{
    return fixed_power(out, a, interval_point(power));
}

definedness affine_pow(affine *out, const affine *a, const affine *power)
{
    if (power->count == 0 || a->range.lo <= 0.0) {
        return fixed_power(out, a, power->range);
    }
    interval range;
    (void)interval_pow(&range, a->range, power->range);
    const line logarithm = curve_fit(&LOG, a->range);
    line_multiply(out, power, a, &logarithm, interval_mul(power->range, logarithm.range));
    affine_exp(out, out);
    out->range = affine_narrowed(out->range, range);
    return DEFINED_EVERYWHERE;
}

void affine_atan2(affine *out, const affine *y, const affine *x)
{
    const interval range = interval_atan2(y->range, x->range);
    const double nearest = interval_add(interval_square(x->range), interval_square(y->range)).lo;
    const bool crosses_cut = x->range.lo < 0.0 && y->range.lo < 0.0 && y->range.hi >= 0.0;
    if (crosses_cut || !(nearest > AFFINE_UNDERFLOW) || (x->count == 0 && y->count == 0)) {
        affine_constant(out, range);
        return;
    }
    /* The tangent plane at the middle. The second derivative has the norm 1 / distance^2. */
    const interval x0 = interval_point(interval_middle(x->range));
    const interval y0 = interval_point(interval_middle(y->range));
    const interval dx = interval_sub(x->range, x0), dy = interval_sub(y->range, y0);
    const interval distance = interval_add(interval_square(x0), interval_square(y0));
    const interval by_y = interval_div(x0, distance);
    const interval by_x = interval_div(interval_neg(y0), distance);
    const double p = interval_middle(by_y), q = interval_middle(by_x);
    const double farthest = interval_add(interval_square(dx), interval_square(dy)).hi;
    const double rest = mul_up(0.5, div_up(farthest, nearest));

    interval offset = interval_add(interval_atan2(y0, x0), (interval){-rest, rest});
    offset = interval_add(offset, interval_mul(interval_sub(by_y, interval_point(p)), dy));
    offset = interval_add(offset, interval_mul(interval_sub(by_x, interval_point(q)), dx));
    offset = interval_sub(offset, interval_add(interval_scale(y0, p), interval_scale(x0, q)));
    line_combine(out, p, y, q, x, offset, range);
}
