/* Which actions a shield should override. Any answer gives a shield, which is then verified. */
#ifndef SMALTO_ANALYSIS_SHIELD_STEER_OVERRIDES_H
#define SMALTO_ANALYSIS_SHIELD_STEER_OVERRIDES_H

#include "base/tuning.h"
#include "system/shield.h"

/* The action with the least upper bound. */
static inline size_t best_action(const interval *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        const bool ties = values[i].hi == values[best].hi;
        best = (ties ? values[i].lo < values[best].lo : values[i].hi < values[best].hi) ? i : best;
    }
    return best;
}

/* What an override must gain in one step, however small the risk is. */
static inline double override_margin(const model *loop)
{
    return tuning->shield_margin * loop->threshold.lo / (double)(loop->horizon + 1);
}

/* By how much an override must lower the upper bound of an action with this value. */
static inline double override_gain(double margin, interval value)
{
    return greater(margin, tuning->shield_gain * value.hi);
}

typedef struct {
    action_set poor; /* It pays to override these... */
    action_set good; /* ...by one of these. */
} override_choice;

/* Judges a cell's `count` actions by their values and the margin, both summed over some steps. */
override_choice overrides_choose(const interval *values, size_t count, double margin);

/* Whether the shield should read the step, if it would then gain `gain`, of which one that does not
 * would lose `loss`. */
bool overrides_read_step(double gain, double loss);

#endif
