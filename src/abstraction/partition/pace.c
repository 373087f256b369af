#include "abstraction/partition/pace.h"

/* As shares of the game. */
static const double LEAST_GROWTH = 0.1;
static const double USUAL_GROWTH = 0.8;
/* A tiny game grows by this many units more. */
static const double EXTRA_UNITS = 100.0;

/* The growth of a pass that takes this much work. Both halves of a cell are stepped, and all else
 * grows in proportion. */
static double growth_for_work(const pass_costs *costs, double work)
{
    const double fixed = (double)(costs->link_work + costs->solve_work);
    return (work - fixed - (double)costs->blame_work) /
           (fixed + 2.0 * costs->units * costs->step_work + 1.0);
}

/* Makes the last pass end within the work that is left, and the one before leave it enough. */
static double growth_within(const pass_costs *costs, uint64_t left)
{
    if (left == 0) {
        return USUAL_GROWTH;
    }
    const double last = growth_for_work(costs, 0.8 * (double)left);
    /* No pass fits, so this one is for a caller who comes back with more. */
    if (last < LEAST_GROWTH) {
        return 0.5 * USUAL_GROWTH;
    }
    if (last <= 1.5 * USUAL_GROWTH) {
        return last;
    }
    return lesser(growth_for_work(costs, 0.36 * (double)left), USUAL_GROWTH);
}

/* The growth that should meet the aim, if its measure goes on falling as a power of the units. */
static double growth_for_aim(partition *self)
{
    const aim target = self->options->aim;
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
    const double excess = distance / self->options->precision;
    if (!(power > 0.0 && excess > 1.0)) {
        return INFINITY;
    }
    return pow(1.04 * excess, 1.0 / lesser(power, 1.0)) - 1.0;
}

double partition_pace(partition *self, const round_budget *budget)
{
    pass_costs *costs = &self->costs;
    const double room = (double)budget->bytes / (double)(costs->peak_bytes + 1) - 1.0;
    if (room < 0.03) {
        return 0.0;
    }
    const double needed = growth_for_aim(self);
    const double affordable = growth_within(costs, budget->left);
    const double most = affordable == USUAL_GROWTH ? 1.5 * USUAL_GROWTH : affordable;
    const double growth = needed < most ? needed : affordable;
    const double units = lesser(costs->units * greater(growth, LEAST_GROWTH) + EXTRA_UNITS,
                                0.8 * room * costs->units / greater(costs->surprise, 1.0));
    costs->meant_growth = units / costs->units;
    return units;
}
