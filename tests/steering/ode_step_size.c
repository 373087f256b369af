#include "steering/dice.h"
#include "system/flow/steer/step_size.h"

static double any_length(void)
{
    static const double wild[] = {NAN, INFINITY, 3.0, 0x1p-47, 0.0, -1.0};
    return dice_chance(0.02) ? wild[dice_below(6)] : dice_scale(0.01, 1.0);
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
