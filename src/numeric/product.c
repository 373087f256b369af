/* Products and quotients of affine forms. */
#include "numeric/affine.h"
#include "numeric/line.h"

/* Encloses A * B, where A and B are the sums of the forms' terms, whose magnitudes sum to at most
 * `size_a` and `size_b`. With both scaled to size 1, 4AB = (A + B)^2 - (A - B)^2, which halves the
 * usual bound when they move together. */
static interval cross_terms(const affine *a, double size_a, const affine *b, double size_b)
{
    const double size = size_a * size_b;
    if (size_a < AFFINE_UNDERFLOW || size_b < AFFINE_UNDERFLOW || !(size < 0x1p500)) {
        return (interval){-size - DBL_MIN, size + DBL_MIN};
    }
    const term_list unit_a = terms_of(1.0 / size_a, a);
    const double unit_b = 1.0 / size_b;
    const double slack = 8.0 * (terms_inflation(a->count + b->count) - 1.0);
    const double sum = terms_add(NULL, unit_a, terms_of(unit_b, b)).radius + slack;
    const double difference = terms_add(NULL, unit_a, terms_of(-unit_b, b)).radius + slack;
    return (interval){-0.25 * size * difference * difference, 0.25 * size * sum * sum};
}

/* a * (centre_b + slope * (the terms of b), give or take error_b). */
__attribute__((always_inline)) static inline void multiply(affine *out, const affine *a,
                                                           const affine *b, double slope,
                                                           double centre_b, double error_b,
                                                           double largest_b, interval range)
{
    const size_t count = a->count > b->count ? a->count : b->count;
    const double size_a = terms_add(NULL, terms_of(1.0, a), terms_none()).radius;
    const double size_b = terms_add(NULL, terms_of(1.0, b), terms_none()).radius;
    const double inflation = terms_inflation(count);
    const interval cross = cross_terms(a, size_a * inflation, b, size_b * inflation);
    const double cross_middle = 0.5 * slope * (cross.lo + cross.hi);
    const double cross_error = 0.5 * fabs(slope) * (cross.hi - cross.lo);

    const double product = a->centre * centre_b, weight_b = a->centre * slope;
    const double centre = product + cross_middle;
    /* The last part covers an underflow in weight_b, which the terms of b then magnify. */
    const double carried = a->error * largest_b + error_b * (fabs(a->centre) + size_a) +
                           DBL_MIN * greater(size_b, 1.0);
    const term_sums sums = terms_add(out->term, terms_of(centre_b, a), terms_of(weight_b, b));
    const double rounded =
        fabs(product) + fabs(centre) + 4.0 * cross_error + sums.radius + 2.0 * sums.parts;
    affine_finish(out, centre, carried + cross_error + ROUNDING_UNIT * rounded, sums.radius, count,
                  range);
}

void line_multiply(affine *out, const affine *a, const affine *b, const line *f, interval range)
{
    const double rise = f->slope * (b->centre - f->anchor);
    const double centre = f->value + rise;
    const double error = f->deviation + fabs(f->slope) * b->error +
                         ROUNDING_UNIT * (2.0 * fabs(rise) + fabs(centre)) + 8.0 * DBL_MIN;
    if (!(2.0 * error < f->range.hi - f->range.lo)) {
        affine_scale(out, a, f->range);
        out->range = affine_narrowed(out->range, range);
        return;
    }
    multiply(out, a, b, f->slope, centre, error, interval_magnitude(f->range), range);
}

void affine_mul(affine *out, const affine *a, const affine *b)
{
    if (a == b) {
        affine_square(out, a);
    } else if (b->count == 0) {
        affine_scale(out, a, b->range);
    } else if (a->count == 0) {
        affine_scale(out, b, a->range);
    } else {
        multiply(out, a, b, 1.0, b->centre, b->error, interval_magnitude(b->range),
                 affine_range_product(a->range, b->range));
    }
}

void affine_square(affine *out, const affine *a)
{
    const interval x = a->range, size = interval_abs(x);
    interval range = affine_range_product(size, size);
    range.lo = greater(range.lo, 0.0);
    if (a->count == 0) {
        affine_constant(out, range);
        return;
    }
    /* x^2 = m^2 + 2m (x - m) + (x - m)^2, and the last lies between 0 and reach^2. */
    const double middle = 0.5 * x.lo + 0.5 * x.hi;
    const double reach = greater(x.hi - middle, middle - x.lo);
    const double half = 0.5 * reach * reach, value = middle * middle + half;
    const line f = {2.0 * middle, middle, value, half + 8.0 * ROUNDING_UNIT * value, range};
    line_apply(out, a, &f);
}

/* 1 / x, for an `x` without 0. */
static line reciprocal(interval x)
{
    const interval size = interval_abs(x);
    if (!(size.lo > 0x1p-500 && size.hi < 0x1p500)) {
        return (line){.deviation = INFINITY, .range = interval_div(interval_point(1.0), x)};
    }
    /* 1/x + steep * x is convex: greatest at an end, and nowhere below 2 sqrt(steep). */
    const double most = 1.0 / size.lo, least = 1.0 / size.hi, steep = most * least;
    const double top = most + least, bottom = 2.0 * sqrt(steep);
    const double sign = copysign(1.0, x.lo);
    const interval range = {step_down(least), step_up(most)};
    return (line){-steep, 0.0, sign * 0.5 * (top + bottom),
                  0.5 * fabs(top - bottom) + 8.0 * ROUNDING_UNIT * top,
                  sign > 0.0 ? range : interval_neg(range)};
}

definedness affine_div(affine *out, const affine *a, const affine *b)
{
    interval range;
    const definedness defined = interval_quotient(&range, a->range, b->range);
    if (defined != DEFINED_EVERYWHERE || (a->count == 0 && b->count == 0)) {
        affine_constant(out, range);
    } else if (b->count == 0) {
        affine_scale(out, a, interval_div(interval_point(1.0), b->range));
        out->range = affine_narrowed(out->range, range);
    } else {
        const line f = reciprocal(b->range);
        line_multiply(out, a, b, &f, range);
    }
    return defined;
}
