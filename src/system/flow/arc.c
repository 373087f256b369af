#include "system/flow/arc.h"

/* Horner's rule keeps an end of the start exact if the variable moves away from it. */
interval arc_range(const arc *self, interval when)
{
    interval sum = interval_point(0.0);
    for (size_t k = self->order; k >= 2; k--) {
        /* The slack covers the three roundings on each side, so none needs a step of its own. */
        const jet *c = &self->coefficient[k];
        const double size = c->size + interval_magnitude(sum);
        const double reach = c->spread + 6.0 * ROUNDING_UNIT * size + (size > 0.0 ? 0x1p-900 : 0.0);
        const double lo = sum.lo + c->centre - reach, hi = sum.hi + c->centre + reach;
        sum = (interval){lesser(lo * when.lo, lo * when.hi), greater(hi * when.lo, hi * when.hi)};
    }
    return interval_add(self->start->range,
                        interval_mul_positive(interval_add(self->rate, sum), when));
}

void time_powers_set(time_powers *powers, interval when, size_t order)
{
    powers->when = when;
    const double width = when.hi - when.lo;
    double lo = 1.0, hi = 1.0, before = 0.0;
    for (size_t k = 1; k <= order; k++) {
        /* s^k lies below its chord by at most k (k - 1) hi^(k - 2) width^2 / 8. */
        const double half_sag = (double)(k * (k - 1)) * before * width * width / 16.0;
        before = hi;
        lo *= when.lo;
        hi *= when.hi;
        powers->centre[k] = 0.5 * (lo + hi) - half_sag;
        powers->slope[k] = 0.5 * (hi - lo);
        powers->error[k] = half_sag + (double)(2 * k + 2) * ROUNDING_UNIT * (hi + 2.0 * half_sag);
    }
}

void arc_at(affine *out, const arc *self, const time_powers *powers, size_t symbols)
{
    jet_sum sum;
    jet_sum_start(&sum, true);
    double along = 0.0;
    for (size_t k = 1; k <= self->order; k++) {
        const jet *c = &self->coefficient[k];
        jet_sum_add(&sum, powers->centre[k], c);
        along += c->centre * powers->slope[k];
        const double rounded = (MAX_ORDER + 1) * ROUNDING_UNIT * powers->slope[k];
        sum.error += c->spread * powers->slope[k] + c->size * (powers->error[k] + rounded);
    }
    const jet change = jet_sum_finish(&sum, out->term, jet_width(symbols));
    if (change.size == 0.0) {
        affine_copy(out, self->start);
        return;
    }
    out->count = sum.lists == 0 ? 0 : symbols;
    const size_t written = jet_width(out->count);
    if (along != 0.0) {
        memset(out->term + written, 0, (jet_width(symbols + 1) - written) * sizeof(double));
        out->term[symbols] = along;
        out->count = symbols + 1;
    }
    out->centre = change.centre;
    out->error = change.error;
    const double reach = add_up(change.spread, fabs(along));
    out->range = interval_add(interval_point(change.centre), (interval){-reach, reach});
    affine_add(out, self->start, out);
    out->range = affine_narrowed(out->range, self->box);
    out->range = affine_narrowed(out->range, arc_range(self, powers->when));
}
