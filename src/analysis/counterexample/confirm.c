/* Taking a scenario on points, and following the recorded run through the set semantics. */
#include <math.h>

#include "analysis/counterexample/scenario.h"
#include "base/tuning.h"
#include "system/step.h"

typedef struct {
    const model *loop;
    const run_trace *trace;
    const stop_token *stop;
    /* Steps a private copy of the model in which each noise has one value: its entry here. */
    stepper *steps;
    interval *pinned;
    size_t splits;
    uint64_t work;
    double least; /* The smallest probability of any way that has failed. */
} follower;

/* Where one way through the forks has got to. */
typedef struct {
    state_set *runs;
    double probability; /* A lower bound. */
    size_t fault;       /* The latest to strike. */
} way;

/* An enclosure of the member of a range that the double `value` stands for. */
static interval stand_for(double value, interval low, interval high)
{
    if (value < low.hi && interval_contains(low, value)) {
        return low;
    }
    return value > high.lo && interval_contains(high, value) ? high : interval_point(value);
}

/* Pins the step's noise, and returns a lower bound on the probability of its discrete values. */
static double pin_noise(const follower *self, const run_row *row)
{
    double probability = 1.0;
    for (size_t i = 0; i < self->loop->noise_count; i++) {
        const model_noise *noise = &self->loop->noises[i];
        if (noise->count > 0) {
            const size_t index = scenario_value_index(noise, row->noise[i]);
            self->pinned[i] = noise->values[index];
            if (!noise_is_worst_case(noise)) {
                probability = mul_down(probability, noise->probabilities[index].lo);
            }
        } else if (noise_has_tails(noise) && noise->scale.lo <= 0.0) {
            /* Its scale may be 0, and then it has no other value. */
            self->pinned[i] = noise->location;
        } else {
            self->pinned[i] = stand_for(row->noise[i], noise->low, noise->high);
        }
    }
    return probability;
}

static void take(way *at, const step_fork *fork, size_t branch, double probability)
{
    at->runs = fork->branches[branch].next;
    at->probability = greater(mul_down(at->probability, greater(probability, 0.0)), 0.0);
}

static void take_fault(way *at, const step_fork *fork, const run_row *row)
{
    double none = 1.0;
    for (size_t i = 1; i < fork->count; i++) {
        const size_t fault = fork->branches[i].label - 1;
        if (row->struck[fault]) {
            at->fault = fault;
            take(at, fork, i, fork->rates[i - 1].most.lo);
            return;
        }
        none = add_down(none, -fork->rates[i - 1].least.hi);
    }
    take(at, fork, 0, none);
}

/* With the noise pinned, chance is left only in a softmax and in a random replacement. */
static bool take_action(way *at, const step_fork *fork, const run_row *row)
{
    const size_t action = fork->reads_set ? row->action : row->replacement[at->fault];
    for (size_t i = 0; i < fork->count; i++) {
        if (fork->branches[i].label == action) {
            take(at, fork, i, fork->probability[i].lo);
            return true;
        }
    }
    return false;
}

/* Readies a landed way for what comes next; false if the record has no more steps. */
static bool land(way *at, const follower *self)
{
    const size_t step = state_set_step(at->runs);
    if (!self->loop->endless && step >= self->loop->horizon) {
        step_test_horizon(at->runs);
        return true;
    }
    if (step + 1 >= self->trace->row_count) {
        return false;
    }
    at->probability = mul_down(at->probability, pin_noise(self, &self->trace->rows[step]));
    return true;
}

static bool follow(follower *self, way at);

static bool follow_all(follower *self, way at, const step_fork *fork, size_t step)
{
    /* The stepper may reuse a fork's list of branches when it advances. */
    state_set **next = arena_array(stepper_arena(self->steps), fork->count, sizeof(state_set *));
    if (next == NULL || ++self->splits > tuning->confirm_most_splits) {
        return false;
    }
    for (size_t i = 0; i < fork->count; i++) {
        next[i] = fork->branches[i].next;
    }
    for (size_t i = 0; i < fork->count; i++) {
        if (step + 1 < self->trace->row_count) {
            (void)pin_noise(self, &self->trace->rows[step]);
        }
        at.runs = next[i];
        if (!follow(self, at)) {
            return false;
        }
    }
    return true;
}

/* Whether every run on this way fails. */
static bool follow(follower *self, way at)
{
    while (self->work < tuning->confirm_most_work && !stop_is_due(self->stop) &&
           stepper_arena(self->steps)->held < tuning->confirm_most_bytes) {
        const size_t step = state_set_step(at.runs);
        const run_row *row = &self->trace->rows[step];
        const step_fork fork = step_advance(self->steps, at.runs);
        self->work += stepper_take_work(self->steps);
        if (fork.kind == FORK_FAILED) {
            self->least = lesser(self->least, greater(at.probability, 0.0));
            return true;
        }
        bool goes_on = true;
        if (fork.kind == FORK_LANDED) {
            goes_on = land(&at, self);
        } else if (fork.kind == FORK_FAULTS) {
            take_fault(&at, &fork, row);
        } else if (fork.kind == FORK_RANDOM) {
            goes_on = take_action(&at, &fork, row);
        } else if (fork.kind == FORK_SAFE || fork.kind == FORK_UNKNOWN) {
            goes_on = false;
        } else if (fork.count == 1) {
            at.runs = fork.branches[0].next;
        } else {
            return follow_all(self, at, &fork, step);
        }
        if (!goes_on) {
            break;
        }
    }
    return false;
}

static bool follow_from_start(follower *self, interval *box)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->variable_count; i++) {
        const model_variable *variable = &loop->variables[i];
        box[i] = stand_for(self->trace->rows[0].state[i], variable->low, variable->high);
    }
    state_set *runs = step_start(self->steps, box, 0, 0);
    if (runs == NULL) {
        return false;
    }
    step_test_start(runs);
    return follow(self, (way){runs, 1.0, 0});
}

/* Sets `confirmed` and `least_probability` of a run that has its trace. */
static smalto_status confirm_run(counterexample *run, const model *loop, const stop_token *stop,
                                 smalto_error *error)
{
    arena memory = {0};
    follower self = {.loop = loop, .trace = &run->trace, .stop = stop, .least = 1.0};
    model_noise *noises = arena_array(&memory, loop->noise_count + 1, sizeof *noises);
    interval *box = arena_array(&memory, loop->variable_count, sizeof *box);
    self.pinned = arena_array(&memory, loop->noise_count + 1, sizeof *self.pinned);
    model copy = *loop;
    copy.noises = noises;
    if (noises != NULL && box != NULL && self.pinned != NULL) {
        for (size_t i = 0; i < loop->noise_count; i++) {
            noises[i] = noise_with_value(loop->noises[i].name, &self.pinned[i]);
        }
        self.steps = stepper_new(&copy, &(step_options){.long_lived = true, .stop = stop});
    }
    const bool ready = self.steps != NULL;
    run->confirmed = ready && follow_from_start(&self, box);
    run->least_probability = run->confirmed ? self.least : 0.0;
    run->work = self.work;
    stepper_free(self.steps);
    arena_free(&memory);
    return ready ? SMALTO_OK : FAIL_MEMORY(error);
}

void counterexample_free(counterexample *result)
{
    run_trace_free(&result->trace);
    *result = (counterexample){0};
}

smalto_status scenario_perform(counterexample *result, scenario *draws, const double *start,
                               const stop_token *stop, smalto_error *error)
{
    const model *loop = draws->loop;
    counterexample_free(result);
    runner *machine = runner_new(loop, stop);
    if (machine == NULL) {
        return FAIL_MEMORY(error);
    }
    const run_source source = scenario_source(draws);
    const size_t horizon = loop->endless ? draws->steps : loop->horizon;
    const run_end end = run_whole(machine, start, horizon, &source, &result->trace);
    runner_free(machine);
    if (end == RUN_NO_MEMORY) {
        return run_trace_error(&result->trace, error);
    }
    for (size_t i = 0; i < loop->noise_count; i++) {
        const model_noise *noise = &loop->noises[i];
        result->given_noise |= !noise_is_finite(noise) && !noise_is_worst_case(noise);
    }
    result->found = run_is_failure(end);
    return result->found ? confirm_run(result, loop, stop, error) : SMALTO_OK;
}
