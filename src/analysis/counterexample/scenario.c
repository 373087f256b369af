#include "analysis/counterexample/scenario.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

scenario scenario_for(const model *loop)
{
    const size_t action = loop->noise_count + 2 * loop->fault_count;
    return (scenario){.loop = loop,
                      .struck = loop->noise_count,
                      .replacement = loop->noise_count + loop->fault_count,
                      .action = action,
                      .width = action + 1};
}

void scenario_free(scenario *draws)
{
    free(draws->lines);
    *draws = scenario_for(draws->loop);
}

bool scenario_resize(scenario *draws, size_t steps)
{
    if (!ARRAY_RESERVE(draws->lines, draws->capacity, steps * draws->width)) {
        return false;
    }
    for (size_t i = draws->steps * draws->width; i < steps * draws->width; i++) {
        draws->lines[i] = NAN;
    }
    draws->steps = steps;
    return true;
}

static double entry(const scenario *draws, size_t step, size_t column)
{
    return step < draws->steps ? scenario_line(draws, step)[column] : NAN;
}

size_t scenario_value_index(const model_noise *noise, double value)
{
    size_t best = 0;
    for (size_t i = 1; i < noise->count; i++) {
        if (fabs(interval_middle(noise->values[i]) - value) <
            fabs(interval_middle(noise->values[best]) - value)) {
            best = i;
        }
    }
    return best;
}

static size_t likeliest(const run_draw *draw)
{
    size_t best = 0;
    for (size_t i = 1; i < draw->count; i++) {
        best = draw->most[i] > draw->most[best] ? i : best;
    }
    return best;
}

static size_t follow_pick(void *context, const run_draw *draw)
{
    const scenario *draws = context;
    if (draw->kind == DRAW_FAULT) {
        for (size_t i = 1; i < draw->count; i++) {
            if (entry(draws, draw->step, draws->struck + draw->faults[i]) == 1.0) {
                return i;
            }
        }
        return draw->most[0] > 0.0 ? 0 : likeliest(draw);
    }
    const size_t column = draw->kind == DRAW_NOISE    ? draw->index
                          : draw->kind == DRAW_ACTION ? draws->action
                                                      : draws->replacement + draw->index;
    const double wanted = entry(draws, draw->step, column);
    if (isnan(wanted)) {
        return likeliest(draw);
    }
    return draw->kind == DRAW_NOISE
               ? scenario_value_index(&draws->loop->noises[draw->index], wanted)
               : (size_t)wanted;
}

static double follow_value(void *context, size_t step, size_t index, const model_noise *noise)
{
    const double wanted = entry(context, step, index);
    return isnan(wanted) ? noise->law->typical(noise) : wanted;
}

run_source scenario_source(scenario *draws)
{
    return (run_source){follow_pick, follow_value, draws};
}
