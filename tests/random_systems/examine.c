#include "random_systems/examine.h"

#include <inttypes.h>
#include <math.h>

enum {
    STARTS_PER_RESULT = 4
};

/* How a message names a result, and the arguments for that. */
#define WHICH "seed %" PRIu64 ", result %zu (%s, stopped by %s): "
#define WHICH_OF(self, results, i)                                                                 \
    (self)->seed, i, (results)[i].used->name, stop_reason_name((results)[i].stopped)

static bool check_start(trial *self, const portfolio_result *results, size_t count,
                        const double *state)
{
    demand truth;
    if (!trial_reference(&truth, self, state)) {
        self->skipped++;
        return true;
    }
    self->checked++;
    bool passed = true;
    for (size_t i = 0; i < count && passed; i++) {
        const interval bounds = trial_bounds_at(&results[i].map, state);
        const double highest = fmin(bounds.hi, results[i].tally.worst.hi);
        passed = CHECK(0.0 <= bounds.lo && bounds.lo <= bounds.hi && bounds.hi <= 1.0 &&
                           bounds.lo <= truth.lower_at_most + EXAMINE_SUM_ERROR &&
                           highest >= truth.upper_at_least - EXAMINE_SUM_ERROR,
                       WHICH "[%.17g, %.17g] against [%.17g, %.17g] at %.17g, %.17g, %.17g",
                       WHICH_OF(self, results, i), bounds.lo, highest, truth.lower_at_most,
                       truth.upper_at_least, state[0], state[1], state[2]);
    }
    return passed;
}

static bool check_witness(const trial *self, const portfolio_result *results, size_t i)
{
    const double *state = results[i].worst_state;
    const interval worst = results[i].tally.worst;
    bool right = worst.lo <= worst.hi && results[i].judged == verdict_of(self->loop, worst);
    for (size_t k = 0; k < self->loop->state_count; k++) {
        const model_variable *variable = &self->loop->variables[k];
        right &= variable->low.hi <= state[k] && state[k] <= variable->high.lo &&
                 (variable->kind != VARIABLE_INTEGER || state[k] == round(state[k]));
    }
    demand truth = {1.0, 1.0};
    if (right && trial_reference(&truth, self, state)) {
        right = worst.lo <= truth.lower_at_most + EXAMINE_SUM_ERROR;
    }
    return CHECK(right, WHICH "the worst is [%.17g, %.17g], but %.17g at x = %.17g",
                 WHICH_OF(self, results, i), worst.lo, worst.hi, truth.lower_at_most, state[0]);
}

static bool check_totals(const trial *self, const portfolio_result *results, size_t count, size_t i)
{
    const cell_map *map = &results[i].map;
    double volume = 0.0;
    for (size_t cell = 0; cell < map->count; cell++) {
        volume += cells_share(self->loop, &map->boxes[cell * map->sides]);
    }
    interval mean = {0.0, 1.0};
    for (size_t other = 0; other < count; other++) {
        mean = interval_meet(mean, results[other].tally.mean);
    }
    return CHECK(fabs(volume - 1.0) < 1e-9 && mean.lo <= mean.hi,
                 WHICH "the volume is %.17g, and the means meet in [%.17g, %.17g]",
                 WHICH_OF(self, results, i), volume, mean.lo, mean.hi);
}

bool examine_results(trial *self, const portfolio_result *results, size_t count)
{
    bool passed = true;
    for (size_t i = 0; i < count && passed; i++) {
        passed = check_totals(self, results, count, i) && check_witness(self, results, i);
        const cell_map *map = &results[i].map;
        for (size_t k = 0; k < STARTS_PER_RESULT && passed; k++) {
            /* Cells are many where the probability jumps, so one drawn by its index is often there.
             */
            const size_t cell = test_below(&self->random, map->count);
            double state[SKETCH_VARIABLES] = {0};
            trial_draw_start(state, self, &map->boxes[cell * map->sides]);
            passed = check_start(self, results, count, state);
        }
    }
    return passed;
}
