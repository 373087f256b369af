#include "analysis/counterexample/search.h"

#include <math.h>
#include <stdlib.h>

#include "system/flow.h"

enum {
    WORK = 60000000,               /* Nominal nanoseconds for each search. */
    CONFIRMING_WORK = 300000000,   /* After this much, no further run is tried. */
    INTEGRATING_WORK = 2000000000, /* Nor after this much, which only a stiff ODE takes. */
    MOST_STEPS = 200000,           /* For each search, which bounds its memory. */
    ODE_EVALUATIONS = 100,         /* In a typical period. */
    MOST_OFFERS = 12               /* Each may cost a confirmation. */
};

/* Passes draws on to a source, and notes them. */
typedef struct {
    const run_source *inner;
    const scenario *layout;
    double *line;
    double cost;
} recorder;

static size_t record_pick(void *context, const run_draw *draw)
{
    recorder *self = context;
    const scenario *layout = self->layout;
    const size_t option = self->inner->pick(self->inner->context, draw);
    self->cost -= log(draw->most[option]);
    if (draw->kind == DRAW_NOISE) {
        self->line[draw->index] = interval_middle(layout->loop->noises[draw->index].values[option]);
    } else if (draw->kind == DRAW_ACTION) {
        self->line[layout->action] = (double)option;
    } else if (draw->kind == DRAW_REPLACEMENT) {
        self->line[layout->replacement + draw->index] = (double)option;
    } else if (option > 0) {
        self->line[layout->struck + draw->faults[option]] = 1.0;
    }
    return option;
}

static double record_value(void *context, size_t step, size_t index, const model_noise *noise)
{
    recorder *self = context;
    const double value = self->inner->value(self->inner->context, step, index, noise);
    if (noise->law == NOISE_NORMAL && noise->b.lo > 0.0) {
        const double distance = (value - interval_middle(noise->a)) / interval_middle(noise->b);
        self->cost += 0.5 * distance * distance;
    }
    self->line[index] = value;
    return value;
}

run_end search_step(search *self, double *state, size_t step, const run_source *source,
                    double *line, double *cost)
{
    for (size_t i = 0; i < self->layout.width; i++) {
        line[i] = NAN;
    }
    recorder notes = {source, &self->layout, line, *cost};
    const run_end end =
        run_step(self->machine, state, step, &(run_source){record_pick, record_value, &notes});
    *cost = notes.cost;
    /* An unsolved period has used as much work as hundreds of others. */
    const size_t used = end == RUN_UNSOLVED && self->loop->ode != NULL ? 500 : 1;
    self->steps_left -= used < self->steps_left ? used : self->steps_left;
    self->integrating += run_take_work(self->machine);
    const bool at_horizon = !self->loop->endless && step + 1 == self->loop->horizon;
    return end == RUN_GOING && at_horizon ? run_finish(self->machine, state, step + 1) : end;
}

bool search_goes_on(const search *self)
{
    return self->steps_left > 0 && self->offers < MOST_OFFERS &&
           self->confirming < CONFIRMING_WORK && self->integrating < INTEGRATING_WORK &&
           !stop_is_due(self->stop);
}

double search_cutoff(const search *self)
{
    return self->best->confirmed ? self->best_cost * (1.0 - 1e-12) : INFINITY;
}

smalto_status search_offer(search *self, scenario *draws, double cost)
{
    counterexample candidate = {0};
    counterexample *best = self->best;
    self->offers++;
    const smalto_status status =
        scenario_perform(&candidate, draws, self->start, self->stop, self->error);
    self->confirming += candidate.work;
    if (status == SMALTO_OK && candidate.found &&
        (candidate.confirmed == best->confirmed ? cost < self->best_cost : candidate.confirmed)) {
        const counterexample former = *best;
        *best = candidate;
        candidate = former;
        self->best_cost = cost;
    }
    counterexample_free(&candidate);
    return status;
}

static size_t length_of(const tape *code)
{
    return code == NULL ? 0 : tape_length(code);
}

/* How many steps a search can afford; at least those of a few runs. */
static size_t allowance(const model *loop, size_t horizon)
{
    const model_controller *controller = &loop->controller;
    size_t operations = 50 + length_of(loop->next) + length_of(loop->fail);
    operations += 10 * (loop->noise_count + loop->fault_count + loop->variable_count);
    if (loop->ode != NULL) {
        operations += ODE_EVALUATIONS * (10 + tape_length(flow_rates(loop->ode)));
    }
    const size_t network =
        controller->network_count > 0 ? policy_cost(controller->networks[0], 0) : 0;
    const size_t steps = WORK / (4 * operations + network);
    return 4 * horizon + (steps < MOST_STEPS ? steps : MOST_STEPS);
}

static bool has_draws(const model *loop)
{
    return loop->noise_count + loop->fault_count > 0 || loop->controller.select == SELECT_SOFTMAX;
}

static smalto_status run_searches(search *self)
{
    const run_end end = run_begin(self->machine, self->state, self->start);
    if (end == RUN_NO_MEMORY) {
        return FAIL_MEMORY(self->error);
    }
    if (end != RUN_GOING || self->horizon == 0) {
        return search_offer(self, &self->layout, 0.0);
    }
    if (has_draws(self->loop)) {
        self->steps_left = self->allowance;
        TRY(search_by_sampling(self));
    }
    self->steps_left = self->allowance;
    return search_best_first(self);
}

smalto_status counterexample_find(counterexample *result, const model *loop, const double *start,
                                  const stop_token *stop, smalto_error *error)
{
    *result = (counterexample){0};
    const bool whole = !loop->endless && loop->horizon <= COUNTEREXAMPLE_MOST_STEPS;
    search self = {.loop = loop,
                   .start = start,
                   .stop = stop,
                   .error = error,
                   .machine = runner_new(loop, stop),
                   .horizon = whole ? loop->horizon : COUNTEREXAMPLE_MOST_STEPS,
                   .state = calloc(loop->variable_count, sizeof(double)),
                   .layout = scenario_for(loop),
                   .best = result,
                   .best_cost = INFINITY};
    self.allowance = allowance(loop, self.horizon);
    const smalto_status status = self.machine != NULL && self.state != NULL
                                     ? run_searches(&self)
                                     : (smalto_status)FAIL_MEMORY(error);
    runner_free(self.machine);
    free(self.state);
    return status;
}
