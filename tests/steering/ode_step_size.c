#include "steering/wild.h"
#include "system/flow/steer/step_size.h"

static double any_length(void)
{
    const double usual = dice_scale(0.01, 1.0);
    /* Most wild lengths end the period. */
    return dice_chance(0.2) ? wild_number(usual) : usual;
}

step_control step_size_begin(const integrator *run)
{
    (void)run;
    return (step_control){.length = any_length()};
}

double step_size_rough(const step_control *control, const integrator *run)
{
    (void)control, (void)run;
    return any_length();
}

void step_size_note(step_control *control, const integrator *run, double length, bool is_rough)
{
    (void)run, (void)length, (void)is_rough;
    control->length = any_length();
}

step_advice step_size_advice(const step_control *control, const integrator *run)
{
    (void)control, (void)run;
    return dice_chance(0.005) ? (step_advice)dice_below(4) : ADVICE_GO_ON;
}

bool step_size_suggests_divergence(const step_control *control, const integrator *run)
{
    (void)control, (void)run;
    return dice_chance(0.5);
}
