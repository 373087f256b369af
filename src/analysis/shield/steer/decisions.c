#include "analysis/shield/steer/decisions.h"

#include <stdlib.h>

#include "analysis/shield/steer/overrides.h"
#include "base/tuning.h"
#include "system/run.h"

typedef struct {
    size_t step;
    uint32_t action;
} decision;

struct decision_sample {
    const model *loop;
    decision *decisions;
    interval *points; /* variable_count sides for each. */
    action_query *open;
    size_t count, open_count;
};

/* Half of the decisions are first ones. Returns the work, which was `work` before. */
static uint64_t sample_run(decision_sample *sample, runner *machine, gsl_rng *generator,
                           double *start, uint64_t work, uint64_t most)
{
    const model *loop = sample->loop;
    const run_source source = run_random_source(generator);
    const bool early = sample->count < tuning->shield_decisions / 2 && work < most / 2;
    const size_t steps = early ? 1 : tuning->shield_run_steps;
    double *state = start + loop->state_count;
    run_random_start(start, loop, generator);
    run_end end = run_begin(machine, state, start);
    for (size_t step = 0; end == RUN_GOING && step < steps && step < loop->horizon &&
                          sample->count < tuning->shield_decisions && work < most;
         step++) {
        for (size_t i = 0; i < loop->variable_count; i++) {
            sample->points[sample->count * loop->variable_count + i] = interval_point(state[i]);
        }
        end = run_step(machine, state, step, &source);
        work += tuning->shield_decision_work + run_take_work(machine);
        const size_t action = run_latest_action(machine);
        if (action == RUN_NO_ACTION) {
            break;
        }
        sample->decisions[sample->count++] = (decision){step, (uint32_t)action};
    }
    return work;
}

static bool sample_runs(decision_sample *sample, uint64_t *work, uint64_t most,
                        const stop_token *stop)
{
    const model *loop = sample->loop;
    gsl_rng generator = {gsl_rng_taus2, malloc(gsl_rng_taus2->size)};
    runner *machine = runner_new(loop, stop);
    double *start = calloc(loop->state_count + loop->variable_count, sizeof *start);
    const bool ready = generator.state != NULL && machine != NULL && start != NULL;
    if (ready) {
        gsl_rng_set(&generator, 1);
    }
    const size_t wanted = tuning->shield_decisions;
    for (size_t runs = 0;
         ready && runs < 2 * wanted && sample->count < wanted && *work < most && !stop_is_due(stop);
         runs++) {
        *work = sample_run(sample, machine, &generator, start, *work, most);
    }
    sample->open_count = sample->count;
    free(generator.state);
    free(start);
    runner_free(machine);
    return ready;
}

decision_sample *decisions_sample(uint64_t *work, const model *loop, uint64_t most,
                                  const stop_token *stop)
{
    decision_sample *sample = malloc(sizeof *sample);
    if (sample == NULL) {
        return NULL;
    }
    const size_t count = tuning->shield_decisions;
    *sample = (decision_sample){.loop = loop,
                                .decisions = calloc(count, sizeof(decision)),
                                .points = calloc(count, loop->variable_count * sizeof(interval)),
                                .open = calloc(count, sizeof(action_query))};
    if (sample->decisions == NULL || sample->points == NULL || sample->open == NULL ||
        !sample_runs(sample, work, most, stop)) {
        decisions_free(sample);
        return NULL;
    }
    return sample;
}

void decisions_free(decision_sample *sample)
{
    if (sample != NULL) {
        free(sample->decisions);
        free(sample->points);
        free(sample->open);
        free(sample);
    }
}

static bool is_open(const model *loop, const interval *values, size_t action)
{
    const interval own = values[action];
    const double least = values[best_action(values, loop->action_count)].hi;
    const double needed = override_gain(override_margin(loop), own);
    return own.hi - least > needed && own.lo - least < tuning->shield_proved_gain * needed;
}

void decisions_review(action_queries *queries, decision_sample *sample, const partition *cells)
{
    const model *loop = sample->loop;
    sample->open_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const decision made = sample->decisions[i];
        interval values[SHIELD_MAX_ACTIONS];
        const uint32_t state = partition_estimate_actions(
            values, &queries->work, cells, sample->points + i * loop->variable_count, made.step);
        if (state != 0 && is_open(loop, values, made.action)) {
            sample->open[sample->open_count++] = (action_query){state, made.action};
        }
    }
    queries->items = sample->open;
    queries->count = decisions_resolved(sample) ? 0 : sample->open_count;
}

bool decisions_resolved(const decision_sample *sample)
{
    return sample->open_count <= sample->count / tuning->shield_open_ratio;
}
