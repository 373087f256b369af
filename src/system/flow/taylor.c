/* A step by Taylor series.
 *
 * Let P be the series of the set below order p, and R coefficient p over a box B. If P(s) + R s^p
 * lies inside B for all times s of the step, then no solution can reach the border of B, so they
 * all exist, stay in B, and by Lagrange's remainder lie in P(s) + R s^p. */
#include "base/count.h"
#include "system/flow/steer/enclosure.h"

static order_advice advise(integrator *self, double length)
{
    self->work += tuning->cost_ode_advice * self->plant->count * (self->set.order + 3);
    return enclosure_order_advice(self->tolerance, self, length);
}

/* Adds an order, without terms if they would not matter. */
static order_advice extend(integrator *self, double length, order_advice before)
{
    if (!before.next_needs_terms) {
        series_extend(&self->set, NULL);
        const order_advice after = advise(self, length);
        if (!after.last_needs_terms) {
            return after;
        }
        self->set.order--;
    }
    series_extend(&self->set, self->pool);
    return advise(self, length);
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
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *p = &self->arcs[i];
        const double margin = greater(enclosure_margin(self, i, length), 0.0);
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
    if (self->box.overflowed || self->set.overflowed || !enclosure_is_tight(self, length)) {
        return false;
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
    self->work +=
        self->plant->count * (tuning->cost_ode_remainder + tuning->cost_ode_order * order);
    return true;
}

attempt taylor_attempt(integrator *self, double length)
{
    const size_t highest = smaller(enclosure_highest_order(self), MAX_ORDER - 1);
    order_advice last = advise(self, length);
    while (!self->set.overflowed && last.wants_order) {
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
