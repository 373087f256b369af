#include "analysis/shield/steer/overrides.h"

override_choice overrides_choose(const interval *values, size_t count, double margin)
{
    const interval best = values[best_action(values, count)];
    override_choice choice = {0};
    for (size_t i = 0; i < count; i++) {
        const double gain = values[i].hi - best.hi;
        const double needed = override_gain(margin, values[i]);
        const double near = tuning->shield_near_best * needed;
        if (gain > needed && values[i].lo >= best.lo) {
            choice.poor |= action_bit(i);
        } else if (gain <= near && values[i].lo <= best.lo + near) {
            choice.good |= action_bit(i);
        }
    }
    return choice;
}

bool overrides_read_step(double gain, double loss)
{
    return loss > tuning->shield_step_loss * gain;
}
