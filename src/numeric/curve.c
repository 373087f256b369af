#include "numeric/curve.h"

#include "base/tuning.h"

typedef struct {
    double x;
    interval y;
} knot;

interval curve_range(const curve *f, interval x)
{
    if (f->total != NULL) {
        return f->total(x);
    }
    interval range;
    (void)(f->partial != NULL ? f->partial(&range, x) : interval_pow(&range, x, f->power));
    return range;
}

static knot knot_at(const curve *f, double x)
{
    return (knot){x, curve_range(f, interval_point(x))};
}

static interval range_between(const curve *f, knot from, knot to)
{
    return !f->turns ? interval_hull(from.y, to.y) : curve_range(f, (interval){from.x, to.x});
}

static interval rise(const line *chord, interval x)
{
    return interval_scale(interval_sub(x, interval_point(chord->anchor)), chord->slope);
}

/* Encloses f(x) - slope * (x - anchor) between two knots, where f lies in `y`. A function leaves
 * its chord by -f'' (x - from) (to - x) / 2. *slack is the width that comes from not knowing f''.
 */
static interval offset_between(double *slack, const curve *f, const line *chord, knot from, knot to,
                               interval y)
{
    const interval x = {from.x, to.x};
    const interval ends = interval_hull(interval_sub(from.y, rise(chord, interval_point(from.x))),
                                        interval_sub(to.y, rise(chord, interval_point(to.x))));
    const double width = add_up(to.x, -from.x);
    const interval sag = {0.0, mul_up(mul_up(width, width), 0.125)};
    const interval bend = f->bend(f, x, y);
    *slack = (bend.hi - bend.lo) * sag.hi;
    return interval_meet(interval_sub(ends, interval_mul(bend, sag)),
                         interval_sub(y, rise(chord, x)));
}

static interval offset_in_pieces(const curve *f, const line *chord, knot first, knot last)
{
    interval offset = first.y;
    knot from = first;
    const int pieces = tuning->curve_pieces;
    for (int i = 1; i <= pieces; i++) {
        const double x = lesser(first.x + (last.x - first.x) / pieces * i, last.x);
        const knot to = i == pieces ? last : knot_at(f, x);
        const interval y = range_between(f, from, to);
        double slack;
        offset = interval_hull(offset, offset_between(&slack, f, chord, from, to, y));
        from = to;
    }
    return offset;
}

line curve_fit(const curve *f, interval x)
{
    if (interval_is_point(x) || !isfinite(x.hi - x.lo)) {
        return (line){.deviation = INFINITY, .range = curve_range(f, x)};
    }
    const knot first = knot_at(f, x.lo), last = knot_at(f, x.hi);
    line chord = {.slope = (interval_middle(last.y) - interval_middle(first.y)) / (x.hi - x.lo),
                  .anchor = x.lo,
                  .deviation = INFINITY,
                  .range = range_between(f, first, last)};
    if (!isfinite(chord.slope) || !interval_is_bounded(chord.range)) {
        return chord;
    }
    double slack;
    interval offset = offset_between(&slack, f, &chord, first, last, chord.range);
    if (!(slack <= tuning->curve_worth_refining * (chord.range.hi - chord.range.lo))) {
        offset = interval_meet(offset, offset_in_pieces(f, &chord, first, last));
    }
    chord.value = interval_middle(offset);
    chord.deviation = interval_reach(offset, chord.value);
    return chord;
}
