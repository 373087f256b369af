#include "system/flow/steer/step_size.h"

step_control step_size_begin(const integrator *run)
{
    return (step_control){.length = 1.0, .first_size = integrator_size(run)};
}

/* A rough step moves the set by a part of its own width, so that a thin set stays thin across a
 * kink. One that lingers on the kink takes ever longer steps. */
double step_size_rough(const step_control *control, const integrator *run)
{
    double speed = DBL_MIN;
    for (size_t i = 0; i < run->plant->count; i++) {
        speed = greater(speed, interval_magnitude(run->arcs[i].rate));
    }
    const double least =
        ldexp(tuning->ode_shortest_rough_step, (int)(control->rough_steps * 2 / 3));
    return lesser(greater(tuning->ode_rough_width_share * integrator_width(run) / speed, least),
                  tuning->ode_longest_rough_step);
}

void step_size_note(step_control *control, const integrator *run, double length, bool is_rough)
{
    const bool is_short = length < tuning->ode_short_step;
    control->rough_steps = is_rough ? control->rough_steps + 1 : 0;
    control->open_steps += run->may_fail && !is_rough;
    if (!is_short || control->short_steps == 0 ||
        length > tuning->ode_progress_factor * control->short_length) {
        control->short_steps = 0;
        control->short_length = length;
    }
    control->short_steps += is_short;
    control->short_length = lesser(control->short_length, length);
    control->length =
        length * (is_short || is_rough ? tuning->ode_fast_growth : tuning->ode_growth);
}

step_advice step_size_advice(const step_control *control, const integrator *run)
{
    const double size = integrator_size(run);
    const bool is_wide = integrator_width(run) > tuning->ode_wide_share * size;
    const bool burst = is_wide && size > tuning->ode_burst_factor * (1.0 + control->first_size);
    if (control->short_steps > tuning->ode_most_short_steps ||
        (burst && control->length < tuning->ode_burst_step)) {
        return ADVICE_STUCK;
    }
    return is_wide && control->open_steps > tuning->ode_most_open_steps ? ADVICE_TOO_WIDE
                                                                        : ADVICE_GO_ON;
}

bool step_size_suggests_divergence(const step_control *control, const integrator *run)
{
    return integrator_size(run) > 100.0 * (1.0 + control->first_size);
}
