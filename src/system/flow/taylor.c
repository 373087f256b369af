/* A step by Taylor series.
 *
 * Let P be the series of the set below order p, and R coefficient p over a box B. If P(s) + R s^p
 * lies inside B for all times s of the step, then no solution can reach the border of B, so they
 * all exist, stay in B, and by Lagrange's remainder lie in P(s) + R s^p. */
#include "system/flow/integrator.h"

/* Cutting the series may widen a variable by this share of its width in a period, and by this share
 * of what linearising costs it anyway. */
#define WIDTH_TOLERANCE 1e-4
#define ERROR_TOLERANCE 0.05
#define STRAINED_STEP 0x1p-11

enum {
    /* High orders allow long steps, over which the errors of a wide set's coefficients pile up. */
    WIDE_ORDER = 7
};

/* The last terms of the series, as multiples of the tolerance, at the worst variable. */
typedef struct {
    double size, spread;
    double linear; /* The part of the spread that is not error. */
} tail;

/* Also sets each variable's tolerance from the series so far. */
static tail measure_tail(integrator *self, double length)
{
    tail worst = {0.0, 0.0, 0.0};
    /* A pulse that rises from nothing would otherwise be followed to full relative precision. */
    double largest = length < STRAINED_STEP ? 1.0 : 0.0;
    for (size_t i = 0; i < self->plant->count; i++) {
        largest = greater(largest, interval_magnitude(self->state[i]->range));
    }
    for (size_t i = 0; i < self->plant->count; i++) {
        const jet *c = series_of_state(&self->set, i);
        const interval range = self->state[i]->range;
        double spread = 0.5 * (range.hi - range.lo), size = interval_magnitude(range);
        double error = 0.0, power = 1.0;
        for (size_t k = 1; k <= self->set.order; k++) {
            power *= length;
            spread += c[k].spread * power;
            error += c[k].error * power;
            size += c[k].size * power;
        }
        const double tolerance = WIDTH_TOLERANCE * length * spread + ERROR_TOLERANCE * error +
                                 0x1p-51 * size + 0x1p-70 * largest + 0x1p-300;
        const jet *last = &c[self->set.order];
        self->tolerance[i] = tolerance;
        const double scale = power / tolerance;
        worst.size = greater(last->size * scale, worst.size);
        worst.spread = greater(last->spread * scale, worst.spread);
        worst.linear = greater((last->spread - last->error) * scale, worst.linear);
    }
    self->work += 3 * self->plant->count * (self->set.order + 3);
    return worst;
}

/* Adds an order, without terms if they would not matter. */
static tail extend(integrator *self, double length, tail before)
{
    if (before.linear <= 1.0) {
        series_extend(&self->set, NULL);
        const tail after = measure_tail(self, length);
        if (after.spread <= 1.0) {
            return after;
        }
        self->set.order--;
    }
    series_extend(&self->set, self->pool);
    return measure_tail(self, length);
}

static size_t highest_order(const integrator *self)
{
    for (size_t i = 0; i < self->plant->count; i++) {
        const interval range = self->state[i]->range;
        if (range.hi - range.lo > 1e-6 * (1.0 + interval_magnitude(range))) {
            return WIDE_ORDER;
        }
    }
    return MAX_ORDER - 1;
}

static void load_arcs(integrator *self)
{
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *p = &self->arcs[i];
        p->order = self->set.order;
        memcpy(p->coefficient + 1, series_of_state(&self->set, i) + 1, p->order * sizeof(jet));
    }
}

static void guess_boxes(integrator *self, double length)
{
    const double power = __builtin_powi(length, (int)self->set.order);
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *p = &self->arcs[i];
        const double margin = 2.0 * (p->coefficient[p->order].size * power + self->tolerance[i]);
        p->box = interval_add(arc_range(p, (interval){0.0, length}), (interval){-margin, margin});
    }
}

/* Gives the arcs their remainders. Whether those are small and prove the boxes. */
static bool add_remainders(integrator *self, double length)
{
    const size_t order = self->set.order + 1;
    while (self->box.order < order) {
        series_extend(&self->box, NULL);
    }
    if (self->box.overflowed || self->set.overflowed) {
        return false;
    }
    const double power = __builtin_powi(length, (int)order);
    for (size_t i = 0; i < self->plant->count; i++) {
        if (series_of_state(&self->box, i)[order].spread * power > self->tolerance[i]) {
            return false;
        }
    }
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *p = &self->arcs[i];
        p->order = order;
        p->coefficient[order] = series_of_state(&self->box, i)[order];
        const interval reached = arc_range(p, (interval){0.0, length});
        if (!(p->box.lo < reached.lo && reached.hi < p->box.hi)) {
            return false;
        }
    }
    self->work += self->plant->count * (40 + 10 * order);
    return true;
}

attempt taylor_attempt(integrator *self, double length)
{
    /* The first term left out is some times smaller than the last one kept. */
    const double allowed_tail = 4.0;
    const size_t highest = highest_order(self);
    tail last = measure_tail(self, length);
    while (!self->set.overflowed && (last.size > allowed_tail || self->set.order < 2)) {
        if (self->set.order >= highest) {
            return ATTEMPT_TOO_LONG;
        }
        last = extend(self, length, last);
    }
    /* Close to a singularity the coefficients overflow, however short the step. */
    if (self->set.overflowed) {
        return ATTEMPT_ROUGH;
    }
    load_arcs(self);
    guess_boxes(self, length);
    if (integrator_evaluate_box(self, length) != DEFINED_EVERYWHERE ||
        !series_begin(&self->box, 0, NULL)) {
        return ATTEMPT_ROUGH;
    }
    while (!add_remainders(self, length)) {
        if (self->set.overflowed || self->box.overflowed) {
            return ATTEMPT_ROUGH;
        }
        if (self->set.order >= highest) {
            return ATTEMPT_TOO_LONG;
        }
        last = extend(self, length, last);
        load_arcs(self);
    }
    for (size_t i = 0; i < self->plant->count; i++) {
        self->arcs[i].box = arc_range(&self->arcs[i], (interval){0.0, length});
    }
    return ATTEMPT_DONE;
}
