/* The search that copes with long runs: sample until one fails, then undo its unlikely draws. */
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/counterexample/search.h"
#include "base/array.h"

/* A source of draws that favours trouble. */
typedef struct {
    gsl_rng *generator;
    double temperature; /* Probabilities are raised to the power 1 / temperature, and deviations
                           multiplied. */
    /* Two bits for each noise, which can hold it at one end of its range all run long. */
    unsigned long leanings;
} tilted_draws;

/* The cheapest failing run so far, and room for another. */
typedef struct {
    scenario kept, trial;
    double cost;
} pool;

/* -1 or 1 for an end, and 0 for none. */
static int leaning(const tilted_draws *self, size_t noise)
{
    static const int sides[] = {0, 0, -1, 1};
    return sides[self->leanings >> 2 * (noise % 16) & 3U];
}

static size_t tilted_pick(void *context, const run_draw *draw)
{
    const tilted_draws *self = context;
    const int side = draw->kind == DRAW_NOISE ? leaning(self, draw->index) : 0;
    const size_t end = side < 0 ? 0 : draw->count - 1;
    if (side != 0 && draw->most[end] > 0.0) {
        return end;
    }
    /* Each option displaces those before it in proportion to its weight. */
    size_t chosen = 0;
    double total = 0.0;
    for (size_t i = 0; i < draw->count; i++) {
        const double weight =
            draw->most[i] > 0.0 ? pow(draw->most[i], 1.0 / self->temperature) : 0.0;
        total += weight;
        chosen = gsl_rng_uniform(self->generator) * total < weight ? i : chosen;
    }
    return chosen;
}

static double tilted_value(void *context, size_t step, size_t index, const model_noise *noise)
{
    (void)step;
    const tilted_draws *self = context;
    const int side = leaning(self, index);
    const interval range = run_inner_range(noise->low, noise->high);
    if (noise_has_tails(noise)) {
        const double spread = lesser(self->temperature, 4.0);
        const double distance =
            side != 0 ? side * (spread - 0.5) : gsl_ran_gaussian_ziggurat(self->generator, spread);
        const double value = noise->law->typical(noise) + interval_middle(noise->scale) * distance;
        return lesser(greater(value, range.lo), range.hi);
    }
    /* The ends get a third of the draws each. */
    const double share = side != 0 ? side : 3.0 * gsl_rng_uniform(self->generator) - 1.0;
    return lesser(greater(range.lo + share * (range.hi - range.lo), range.lo), range.hi);
}

/* Takes a run, and keeps it if it fails more cheaply than the one kept. */
static smalto_status try_run(search *self, pool *runs, const run_source *source)
{
    scenario *trial = &runs->trial;
    double cost = 0.0;
    run_end end = run_begin(self->machine, self->state, self->start);
    for (size_t step = 0; end == RUN_GOING && step < self->horizon && cost < runs->cost; step++) {
        if (!scenario_resize(trial, step + 1)) {
            return FAIL_MEMORY(self->error);
        }
        end = search_step(self, self->state, step, source, scenario_line(trial, step), &cost);
    }
    if (run_is_failure(end) && cost < runs->cost) {
        const scenario former = runs->kept;
        *runs = (pool){*trial, former, cost};
    }
    return end == RUN_NO_MEMORY ? FAIL_MEMORY(self->error) : SMALTO_OK;
}

/* Tries the kept run with another value at one place in its scenario. */
static smalto_status try_change(search *self, pool *runs, size_t place, double value)
{
    const double cost = runs->cost;
    const double former = runs->kept.lines[place];
    const run_source source = scenario_source(&runs->kept);
    runs->kept.lines[place] = value;
    const smalto_status status = try_run(self, runs, &source);
    if (runs->cost == cost) {
        runs->kept.lines[place] = former;
    }
    return status;
}

static smalto_status relax(search *self, pool *runs, size_t place)
{
    const double value = runs->kept.lines[place];
    const size_t column = place % runs->kept.width;
    const model_noise *noise = column < runs->kept.struck ? &self->loop->noises[column] : NULL;
    const bool peaked = noise != NULL && noise->law->surprisal != NULL;
    if (isnan(value) || (noise != NULL && !peaked && noise->probabilities == NULL)) {
        return SMALTO_OK;
    }
    const double cost = runs->cost;
    TRY(try_change(self, runs, place, NAN));
    if (runs->cost == cost && peaked) {
        const double mean = noise->law->typical(noise);
        if (fabs(value - mean) > 0.25 * noise->scale.hi) {
            TRY(try_change(self, runs, place, mean + 0.75 * (value - mean)));
        }
    }
    return SMALTO_OK;
}

static smalto_status polish(search *self, pool *runs)
{
    for (double before = INFINITY; runs->cost < before && runs->cost > 0.0;) {
        before = runs->cost;
        for (size_t place = 0; place < runs->kept.steps * runs->kept.width && search_goes_on(self);
             place++) {
            TRY(relax(self, runs, place));
        }
    }
    return SMALTO_OK;
}

static smalto_status sample(search *self, pool *runs, gsl_rng *generator)
{
    static const double temperatures[] = {1.0, 1.5, 2.5, 6.0, 100.0};
    tilted_draws tilt = {.generator = generator};
    const run_source source = {tilted_pick, tilted_value, &tilt};
    self->steps_left = self->allowance / 2;
    for (size_t i = 0; runs->cost > 0.0 && search_goes_on(self); i++) {
        tilt.temperature = temperatures[i % COUNT_OF(temperatures)];
        tilt.leanings = gsl_rng_get(generator);
        TRY(try_run(self, runs, &source));
    }
    if (runs->cost == INFINITY) {
        return SMALTO_OK;
    }
    /* Polishing moves a run towards the border of failure, where it is harder to confirm. */
    const double rough = runs->cost;
    TRY(search_offer(self, &runs->kept, rough));
    self->steps_left = self->allowance;
    TRY(polish(self, runs));
    return runs->cost < rough ? search_offer(self, &runs->kept, runs->cost) : SMALTO_OK;
}

smalto_status search_by_sampling(search *self)
{
    gsl_rng *generator = run_generator_new(gsl_rng_mt19937, 1);
    if (generator == NULL) {
        return FAIL_MEMORY(self->error);
    }
    pool runs = {self->layout, self->layout, INFINITY};
    const smalto_status status = sample(self, &runs, generator);
    scenario_free(&runs.kept);
    scenario_free(&runs.trial);
    free(generator);
    return status;
}
