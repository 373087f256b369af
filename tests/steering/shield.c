/* Stands in for src/analysis/shield/steer. */
#include <stdlib.h>

#include "analysis/shield/steer/decisions.h"
#include "analysis/shield/steer/overrides.h"
#include "analysis/shield/steer/rounds.h"
#include "steering/dice.h"

struct decision_sample {
    action_query query;
};

decision_sample *decisions_sample(uint64_t *work, const model *loop, uint64_t most,
                                  const stop_token *stop)
{
    (void)loop;
    (void)stop;
    *work += (uint64_t)dice_scale(0.0, 8.0 * (double)most);
    return malloc(sizeof(decision_sample));
}

void decisions_free(decision_sample *sample)
{
    free(sample);
}

void decisions_review(action_queries *queries, decision_sample *sample, const partition *cells)
{
    (void)cells;
    sample->query = (action_query){(uint32_t)dice_below(100), (uint32_t)dice_below(100)};
    *queries = (action_queries){.items = &sample->query, .count = 1};
}

bool decisions_resolved(const decision_sample *sample)
{
    (void)sample;
    return dice_chance(0.5);
}

override_choice overrides_choose(const interval *values, size_t count, double margin)
{
    (void)values;
    /* A growing margin must shrink the shield in the end. */
    const bool overrides = margin < 1.0 && dice_chance(0.2);
    const size_t sets = (size_t)4 << count % 32;
    return (override_choice){overrides ? dice_below(sets) : 0, dice_below(sets)};
}

bool overrides_read_step(double gain, double loss)
{
    (void)gain;
    (void)loss;
    return dice_chance(0.5);
}

round_work rounds_next(uint64_t done, uint64_t left, double started, double deadline)
{
    (void)started;
    (void)deadline;
    return (round_work){dice_chance(0.1) ? UINT64_MAX : dice_below(done + 1),
                        dice_chance(0.5) ? left : dice_below(done + 1)};
}
