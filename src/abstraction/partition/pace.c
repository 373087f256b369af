#include "abstraction/partition/pace.h"

/* As shares of the game. */
static const double LEAST_GROWTH = 0.1;
static const double USUAL_GROWTH = 0.8;
/* A tiny game grows by this many units more. */
static const double EXTRA_UNITS = 100.0;

/* The growth that should meet the aim, if its measure goes on falling as a power of the units. */
static double growth_for_aim(partition *self)
{
    const aim target = self->settings->target;
    if (target != AIM_GAP && target != AIM_MAP) {
        return INFINITY;
    }
    pass_costs *costs = &self->costs;
    const cell_tally *tally = &self->tally;
    const double distance =
        target == AIM_GAP ? tally->mean.hi - tally->mean.lo : tally->volume[VERDICT_UNDECIDED];
    const double power =
        log(costs->last_distance / distance) / log(costs->units / costs->last_units);
    costs->last_distance = distance;
    costs->last_units = costs->units;
    const double excess = distance / self->settings->precision;
    if (!(power > 0.0 && excess > 1.0)) {
        return INFINITY;
    }
    return pow(1.04 * excess, 1.0 / lesser(power, 1.0)) - 1.0;
}

double partition_pace(partition *self, const round_budget *budget)
{
    const pass_costs *costs = &self->costs;
    const double room = (double)budget->bytes / (double)(costs->peak_bytes + 1) - 1.0;
    if (room < 0.03) {
        return 0.0;
    }
    const double needed = growth_for_aim(self);
    const double growth = needed < 1.5 * USUAL_GROWTH ? needed : USUAL_GROWTH;
    return lesser(costs->units * greater(growth, LEAST_GROWTH) + EXTRA_UNITS,
                  0.8 * room * costs->units);
}
