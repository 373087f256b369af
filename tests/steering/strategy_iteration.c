#include "markov/solver/steer/strategy_iteration.h"

#include <math.h>
#include <stdlib.h>

#include "steering/dice.h"

struct strategy_iteration {
    state_span span;
};

strategy_iteration *iteration_new(reach_run *run, state_span span, const end_set *ends,
                                  const uint32_t *position_of, uint64_t until)
{
    (void)run;
    (void)ends;
    (void)position_of;
    (void)until;
    strategy_iteration *self = dice_chance(0.1) ? NULL : malloc(sizeof *self);
    if (self != NULL) {
        *self = (strategy_iteration){span};
    }
    return self;
}

void iteration_free(strategy_iteration *self)
{
    free(self);
}

bool iteration_propose(wide *value, uint32_t *choice, strategy_iteration *self, uint64_t until)
{
    (void)until;
    const double level = dice_uniform(-0.2, 1.2);
    const double spread = dice_scale(0.0, 1.0);
    for (size_t i = 0; i < self->span.count; i++) {
        value[i] = dice_chance(0.02) ? NAN : level + spread * dice_uniform(-1.0, 1.0);
        choice[i] = (uint32_t)dice_below(5);
    }
    return !dice_chance(0.02);
}

void iteration_learn(strategy_iteration *self, const double *margin)
{
    (void)self;
    (void)margin;
}
