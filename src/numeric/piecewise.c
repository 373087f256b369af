/* The operations on affine forms that have kinks or jumps. */
#include "numeric/affine.h"
#include "numeric/line.h"

static void copy_within(affine *out, const affine *a, interval range)
{
    range = affine_narrowed(a->range, range);
    if (interval_is_point(range)) {
        affine_constant(out, range);
    } else {
        affine_copy(out, a);
        out->range = range;
    }
}

void affine_abs(affine *out, const affine *a)
{
    const interval x = a->range;
    if (x.lo >= 0.0) {
        affine_copy(out, a);
    } else if (x.hi <= 0.0) {
        affine_neg(out, a);
    } else {
        /* |x| - slope * x is 0 at 0, and greatest at an end. */
        const double slope = lesser(greater((x.hi + x.lo) / (x.hi - x.lo), -1.0), 1.0);
        const double top =
            greater(mul_up(x.hi, add_up(1.0, -slope)), mul_up(-x.lo, add_up(1.0, slope)));
        const line f = {slope, 0.0, 0.5 * top, 0.5 * top, interval_abs(x)};
        line_apply(out, a, &f);
    }
}

/* max(a, b) if `side` is 1, and min(a, b) if it is -1. */
static void extreme(affine *out, const affine *a, const affine *b, double side, interval range)
{
    const interval lead = side > 0.0 ? affine_difference(a, b) : affine_difference(b, a);
    if (lead.lo >= 0.0 || lead.hi <= 0.0) {
        copy_within(out, lead.lo >= 0.0 ? a : b, range);
    } else if (!interval_is_bounded(lead) || (a->count == 0 && b->count == 0)) {
        affine_constant(out, range);
    } else {
        /* Subtracting twice makes the two weights sum to exactly 1. */
        const double weight_b = 1.0 - lead.hi / (lead.hi - lead.lo), weight_a = 1.0 - weight_b;
        const double gap = greater(mul_up(weight_a, -lead.lo), mul_up(weight_b, lead.hi));
        const interval offset = side > 0.0 ? (interval){0.0, gap} : (interval){-gap, 0.0};
        line_combine(out, weight_a, a, weight_b, b, offset, range);
    }
}

void affine_min(affine *out, const affine *a, const affine *b)
{
    extreme(out, a, b, -1.0, interval_min(a->range, b->range));
}

void affine_max(affine *out, const affine *a, const affine *b)
{
    extreme(out, a, b, 1.0, interval_max(a->range, b->range));
}

void affine_sign(affine *out, const affine *a)
{
    affine_constant(out, interval_sign(a->range));
}

void affine_floor(affine *out, const affine *a)
{
    /* Over few steps the range is the better form, and line_apply then takes that. */
    const line f = {1.0, 0.0, -0.5, 0.5, interval_floor(a->range)};
    line_apply(out, a, &f);
}

definedness affine_mod(affine *out, const affine *a, const affine *b)
{
    interval range;
    const definedness defined = interval_mod(&range, a->range, b->range);
    const interval turns = interval_floor(interval_div(a->range, b->range));
    if (defined != DEFINED_EVERYWHERE || !interval_is_point(turns)) {
        affine_constant(out, range);
    } else if (turns.lo == 0.0) {
        copy_within(out, a, range);
    } else {
        line_combine(out, 1.0, a, -turns.lo, b, interval_point(0.0), range);
    }
    return defined;
}
