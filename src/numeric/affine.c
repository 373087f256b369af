/* The linear operations on affine forms. */
#include "numeric/affine.h"

#include "numeric/line.h"

static size_t longer_count(const affine *a, const affine *b)
{
    return a->count > b->count ? a->count : b->count;
}

void affine_symbol(affine *out, interval x, size_t symbol)
{
    affine_constant(out, x);
    out->centre = interval_middle(x);
    out->error = interval_reach(x, out->centre);
    if (out->error > 0.0 && isfinite(out->error)) {
        memset(out->term, 0, affine_padded(symbol + 1) * sizeof(double));
        out->term[symbol] = out->error;
        out->error = 0.0;
        out->count = symbol + 1;
    }
}

void affine_copy(affine *out, const affine *a)
{
    if (out == a) {
        return;
    }
    if (a->count == 0) {
        memcpy(out, a, affine_size(0));
    } else if (a->count <= AFFINE_BLOCK) {
        memcpy(out, a, affine_size(AFFINE_BLOCK));
    } else {
        memcpy(out, a, affine_size(a->count));
    }
}

double affine_radius(const affine *a)
{
    const double sum = terms_add(NULL, terms_of(1.0, a), terms_none()).radius;
    return a->count <= 1 ? sum : sum * terms_inflation(a->count);
}

void affine_tighten(affine *a)
{
    const double reach = add_up(affine_radius(a), a->error);
    const interval span = interval_add(interval_point(a->centre), (interval){-reach, reach});
    a->range = affine_narrowed(a->range, span);
}

void affine_truncate(affine *a, size_t symbols)
{
    if (a->count <= symbols) {
        return;
    }
    double removed = 0.0;
    for (size_t i = symbols; i < a->count; i++) {
        removed += fabs(a->term[i]);
        a->term[i] = 0.0;
    }
    a->error = add_up(a->error, removed * terms_inflation(a->count));
    a->count = symbols;
    if (symbols == 0 || !(a->error < INFINITY)) {
        affine_constant(a, a->range);
    }
}

void affine_neg(affine *out, const affine *a)
{
    (void)terms_add(out->term, terms_of(-1.0, a), terms_none());
    out->centre = 0.0 - a->centre;
    out->error = a->error;
    out->range = interval_neg(a->range);
    out->count = a->count;
}

static bool is_exactly(const affine *a, double value)
{
    return a->range.lo == value && a->range.hi == value;
}

/* a + sign * b, which lies in `range`. */
__attribute__((always_inline)) static inline void
add_signed(affine *out, const affine *a, double sign, const affine *b, interval range)
{
    const size_t count = longer_count(a, b);
    if (count == 0) {
        affine_constant(out, range);
        return;
    }
    if (is_exactly(b, 0.0)) {
        affine_copy(out, a);
        return;
    }
    const double centre = a->centre + sign * b->centre;
    const double radius = terms_add(out->term, terms_of(1.0, a), terms_of(sign, b)).radius;
    const double error = a->error + b->error + ROUNDING_UNIT * (fabs(centre) + radius);
    affine_finish(out, centre, error, radius, count, range);
}

void affine_add(affine *out, const affine *a, const affine *b)
{
    if (is_exactly(a, 0.0)) {
        affine_copy(out, b);
    } else {
        add_signed(out, a, 1.0, b, interval_add(a->range, b->range));
    }
}

void affine_sub(affine *out, const affine *a, const affine *b)
{
    if (a == b) {
        affine_constant(out, interval_point(0.0));
    } else {
        add_signed(out, a, -1.0, b, interval_sub(a->range, b->range));
    }
}

interval affine_difference(const affine *a, const affine *b)
{
    if (a == b) {
        return interval_point(0.0);
    }
    const interval range = interval_sub(a->range, b->range);
    if (a->count == 0 || b->count == 0) {
        return range;
    }
    const double centre = a->centre - b->centre;
    const double radius = terms_add(NULL, terms_of(1.0, a), terms_of(-1.0, b)).radius;
    const double reach = radius + a->error + b->error + ROUNDING_UNIT * fabs(centre);
    if (!(fabs(centre) + reach < DBL_MAX)) {
        return range;
    }
    return affine_narrowed(range, affine_span(centre, reach, longer_count(a, b)));
}

void affine_shift(affine *out, const affine *a, interval offset)
{
    affine constant;
    affine_constant(&constant, offset);
    affine_add(out, a, &constant);
}

void affine_scale(affine *out, const affine *a, interval factor)
{
    if (factor.lo == 1.0 && factor.hi == 1.0) {
        affine_copy(out, a);
        return;
    }
    const interval range = affine_range_product(a->range, factor);
    if (a->count == 0) {
        affine_constant(out, range);
        return;
    }
    const double middle = 0.5 * factor.lo + 0.5 * factor.hi;
    const double spread = greater(factor.hi - middle, middle - factor.lo);
    const double centre = middle * a->centre;
    const double carried = fabs(middle) * a->error + spread * interval_magnitude(a->range);
    const double radius = terms_add(out->term, terms_of(middle, a), terms_none()).radius;
    affine_finish(out, centre, carried + ROUNDING_UNIT * (fabs(centre) + radius), radius, a->count,
                  range);
}

void line_combine(affine *out, double p, const affine *a, double q, const affine *b,
                  interval offset, interval range)
{
    const double middle = interval_middle(offset);
    const double from_a = p * a->centre, from_b = q * b->centre;
    const double centre = from_a + from_b + middle;
    const term_sums sums = terms_add(out->term, terms_of(p, a), terms_of(q, b));
    const double rounded =
        2.0 * (fabs(from_a) + fabs(from_b)) + fabs(centre) + sums.radius + sums.parts;
    const double error = fabs(p) * a->error + fabs(q) * b->error + interval_reach(offset, middle) +
                         ROUNDING_UNIT * rounded;
    affine_finish(out, centre, error, sums.radius, longer_count(a, b), range);
}

void affine_combine(affine *out, double p, const affine *a, double q, const affine *b)
{
    const interval range = interval_add(interval_scale(a->range, p), interval_scale(b->range, q));
    line_combine(out, p, a, q, b, interval_point(0.0), range);
}

void line_apply(affine *out, const affine *a, const line *f)
{
    const double rise = f->slope * (a->centre - f->anchor);
    const double centre = f->value + rise;
    const double radius = terms_add(out->term, terms_of(f->slope, a), terms_none()).radius;
    const double error = f->deviation + fabs(f->slope) * a->error +
                         ROUNDING_UNIT * (2.0 * fabs(rise) + fabs(centre) + radius);
    affine_finish(out, centre, error, radius, a->count, f->range);
}

/* The values of `a` without its terms. */
static interval band(const affine *a)
{
    return interval_add(interval_point(a->centre), (interval){-a->error, a->error});
}

void affine_hull(affine *out, const affine *a, const affine *b)
{
    const interval range = interval_hull(a->range, b->range);
    const interval bands = interval_hull(band(a), band(b));
    const double centre = interval_middle(bands);
    /* The mean of the terms leaves the least error: half their difference. */
    const double apart = terms_add(NULL, terms_of(0.5, a), terms_of(-0.5, b)).radius;
    const double radius = terms_add(out->term, terms_of(0.5, a), terms_of(0.5, b)).radius;
    const double error = interval_reach(bands, centre) + apart + ROUNDING_UNIT * radius;
    affine_finish(out, centre, error, radius, longer_count(a, b), range);
}
