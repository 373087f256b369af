/* Draws from one of GSL's generators. */
#include <math.h>
#include <stdlib.h>

#include "system/run.h"

gsl_rng *run_generator_new(const gsl_rng_type *type, unsigned long seed)
{
    gsl_rng *generator = calloc(1, sizeof *generator + type->size);
    if (generator != NULL) {
        *generator = (gsl_rng){type, generator + 1};
        gsl_rng_set(generator, seed);
    }
    return generator;
}

/* Uniform on [0, 1) with 53 bits: gsl_rng_uniform's 32 would misjudge a rate of 1e-9 by 16%. */
static double uniform(gsl_rng *generator)
{
    const double high = (double)(gsl_rng_get(generator) >> 5);
    const double low = (double)(gsl_rng_get(generator) >> 6);
    return (high * 0x1p26 + low) * 0x1p-53;
}

double run_uniform_in(gsl_rng *generator, interval range)
{
    const double share = uniform(generator);
    return lesser(greater((1.0 - share) * range.lo + share * range.hi, range.lo), range.hi);
}

static size_t pick_at_random(void *context, const run_draw *draw)
{
    /* Counts down, so that the small chances of faults are not added to a number near 1. */
    double left = uniform(context);
    size_t possible = 0;
    for (size_t i = draw->count; i-- > 0;) {
        possible = draw->chance[i] > 0.0 ? i : possible;
        left -= draw->chance[i];
        if (left < 0.0) {
            break;
        }
    }
    return possible;
}

static double value_at_random(void *context, size_t step, size_t index, const model_noise *noise)
{
    (void)step;
    (void)index;
    return noise->law->draw(noise, context);
}

run_source run_random_source(gsl_rng *generator)
{
    return (run_source){pick_at_random, value_at_random, generator};
}

interval run_inner_range(interval low, interval high)
{
    if (low.hi <= high.lo) {
        return (interval){low.hi, high.lo};
    }
    return interval_point(interval_middle(interval_hull(low, high)));
}

interval run_start_range(const model_variable *variable)
{
    return run_inner_range(variable->low, variable->high);
}

void run_random_start(double *start, const model *loop, gsl_rng *generator)
{
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval range = run_start_range(&loop->variables[i]);
        if (interval_is_point(range)) {
            start[i] = range.lo;
        } else if (loop->variables[i].kind == VARIABLE_INTEGER) {
            const double offset = floor(uniform(generator) * (range.hi - range.lo + 1.0));
            start[i] = lesser(range.lo + offset, range.hi);
        } else {
            start[i] = run_uniform_in(generator, range);
        }
    }
}
