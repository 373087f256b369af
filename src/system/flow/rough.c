/* A step that needs no smoothness: the change is the length times a mean of the derivative. */
#include "system/flow/steer/enclosure.h"

static interval reached(const integrator *self, size_t i, interval rate, double length)
{
    return interval_add(self->state[i]->range, interval_mul(rate, (interval){0.0, length}));
}

/* Looks for a box that the solutions cannot leave. One that holds them strictly inside holds every
 * solution, even where they are not unique. A set that touches the border of the derivatives'
 * domain has no such box, and gets one on whose touching sides no derivative points outward. */
static attempt find_box(integrator *self, double length, bool all_round)
{
    const size_t count = self->plant->count;
    for (size_t i = 0; i < count; i++) {
        self->arcs[i].box = reached(self, i, self->arcs[i].rate, length);
    }
    for (size_t tries = 0; tries < tuning->ode_rough_tries; tries++) {
        for (size_t i = 0; i < count; i++) {
            arc *p = &self->arcs[i];
            if (!(interval_magnitude(p->box) < JET_LIMIT)) {
                return ATTEMPT_TOO_LONG;
            }
            const interval guess = enclosure_rough_box(p->box, self->state[i]->range, all_round);
            p->box = guess.lo <= guess.hi && interval_is_bounded(guess) ? guess : p->box;
        }
        if (integrator_evaluate_box(self, length) != DEFINED_EVERYWHERE) {
            return ATTEMPT_MAYBE_UNDEFINED;
        }
        bool inside = true;
        for (size_t i = 0; i < count; i++) {
            const interval box = self->arcs[i].box;
            const interval next = reached(self, i, series_rate(&self->box, i), length);
            inside &= all_round ? box.lo < next.lo && next.hi < box.hi : interval_covers(box, next);
            self->arcs[i].box = next;
        }
        if (inside) {
            return ATTEMPT_DONE;
        }
    }
    return ATTEMPT_TOO_LONG;
}

/* Evaluates the derivatives along the step, with the time on the first unused symbol. */
static bool evaluate_along(integrator *self, double length)
{
    const interval when = {0.0, length};
    time_powers powers;
    time_powers_set(&powers, when, 1);
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *p = &self->arcs[i];
        affine rate;
        p->rate = series_rate(&self->box, i);
        affine_constant(&rate, p->rate);
        p->coefficient[1] = jet_of(&rate, 0);
        p->order = 1;
        if (!(p->coefficient[1].size < JET_LIMIT)) {
            return false;
        }
        arc_at(self->spare[i], p, &powers, self->symbols);
    }
    integrator_spread_phase(self, when);
    return series_evaluate(&self->set, (const affine *const *)self->spare, self->phase) ==
           DEFINED_EVERYWHERE;
}

/* Makes each arc's coefficient the derivative along the step. Its term in the time averages to 0
 * over the whole step, and is an error over a part of it. */
static void take_mean_rates(integrator *self, bool whole_step)
{
    const flow *plant = self->plant;
    const size_t width = jet_width(self->symbols + 1);
    for (size_t i = 0; i < plant->count; i++) {
        affine *rate = arena_take(self->pool, affine_size(width));
        if (rate == NULL) {
            return;
        }
        affine_mul(rate, self->set.value[plant->rate_nodes[i]],
                   self->set.value[plant->period_node]);
        if (rate->count > self->symbols) {
            rate->error = add_up(rate->error, whole_step ? 0.0 : fabs(rate->term[self->symbols]));
            rate->term[self->symbols] = 0.0;
            rate->count = self->symbols;
        }
        const jet mean = jet_of(rate, width);
        if (mean.size < JET_LIMIT) {
            self->arcs[i].coefficient[1] = mean;
        }
    }
    self->work += plant->count * (tuning->cost_ode_mean_rate + width);
}

attempt rough_attempt(integrator *self, double length)
{
    attempt result = find_box(self, length, true);
    if (result == ATTEMPT_MAYBE_UNDEFINED) {
        result = find_box(self, length, false);
    }
    if (result != ATTEMPT_DONE) {
        return result;
    }
    if (!evaluate_along(self, length)) {
        return ATTEMPT_HOPELESS;
    }
    take_mean_rates(self, false);
    return ATTEMPT_DONE;
}

void rough_settle(integrator *self)
{
    take_mean_rates(self, true);
}
