#include "steering/wild.h"
#include "system/flow/steer/enclosure.h"

static double any_margin(void)
{
    return wild_number(dice_scale(1e-6, 1.0));
}

size_t enclosure_highest_order(const integrator *run)
{
    (void)run;
    return dice_below(2 * (size_t)MAX_ORDER);
}

order_advice enclosure_order_advice(double *tolerance, const integrator *run, double length)
{
    (void)run, (void)length;
    tolerance[0] = NAN;
    return (order_advice){dice_chance(0.7), dice_chance(0.5), dice_chance(0.5)};
}

double enclosure_margin(const integrator *run, size_t variable, double length)
{
    (void)run, (void)variable, (void)length;
    return any_margin();
}

bool enclosure_is_tight(const integrator *run, double length)
{
    (void)run, (void)length;
    return dice_chance(0.7);
}

interval enclosure_rough_box(interval reached, interval start, bool all_round)
{
    (void)all_round;
    const interval from = dice_chance(0.2) ? start : reached;
    return (interval){from.lo - any_margin(), from.hi + any_margin()};
}
