#include "system/flow/steer/enclosure.h"

size_t enclosure_highest_order(const integrator *run)
{
    for (size_t i = 0; i < run->plant->count; i++) {
        const interval range = run->state[i]->range;
        if (range.hi - range.lo > tuning->ode_thin_share * (1.0 + interval_magnitude(range))) {
            return tuning->ode_wide_order;
        }
    }
    return MAX_ORDER - 1;
}

order_advice enclosure_order_advice(double *tolerance, const integrator *run, double length)
{
    const size_t order = run->set.order;
    order_advice advice = {.wants_order = order < 2};
    /* A pulse that rises from nothing would otherwise be followed to full relative precision. */
    const double largest =
        greater(length < tuning->ode_strained_step ? 1.0 : 0.0, integrator_size(run));
    for (size_t i = 0; i < run->plant->count; i++) {
        const jet *c = series_of_state(&run->set, i);
        const interval range = run->state[i]->range;
        double spread = 0.5 * (range.hi - range.lo), size = interval_magnitude(range);
        double error = 0.0, power = 1.0;
        for (size_t k = 1; k <= order; k++) {
            power *= length;
            spread += c[k].spread * power;
            error += c[k].error * power;
            size += c[k].size * power;
        }
        tolerance[i] = tuning->ode_width_tolerance * length * spread +
                       tuning->ode_error_tolerance * error + 0x1p-51 * size + 0x1p-70 * largest +
                       0x1p-300;
        const double scale = power / tolerance[i];
        advice.wants_order |= c[order].size * scale > tuning->ode_last_term_factor;
        advice.last_needs_terms |= c[order].spread * scale > 1.0;
        advice.next_needs_terms |= (c[order].spread - c[order].error) * scale > 1.0;
    }
    return advice;
}

double enclosure_margin(const integrator *run, size_t variable, double length)
{
    const arc *p = &run->arcs[variable];
    const double last = p->coefficient[p->order].size * __builtin_powi(length, (int)p->order);
    return tuning->ode_box_margin * (last + run->tolerance[variable]);
}

bool enclosure_is_tight(const integrator *run, double length)
{
    const size_t order = run->set.order + 1;
    const double power = __builtin_powi(length, (int)order);
    for (size_t i = 0; i < run->plant->count; i++) {
        if (series_of_state(&run->box, i)[order].spread * power > run->tolerance[i]) {
            return false;
        }
    }
    return true;
}

interval enclosure_rough_box(interval reached, interval start, bool all_round)
{
    const double floor = all_round ? 0x1p-50 * interval_magnitude(reached) + 0x1p-300 : 0.0;
    const double down = tuning->ode_rough_inflation * (start.lo - reached.lo);
    const double up = tuning->ode_rough_inflation * (reached.hi - start.hi);
    return interval_add(reached, (interval){-down - floor, up + floor});
}
