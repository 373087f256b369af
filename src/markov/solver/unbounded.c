/* The graph gives the values 0 and 1. The rest is solved one strongly connected component at a
 * time, by value iteration from below and from above, and directly where that is slow. */
#include "markov/solver/unbounded.h"

#include <math.h>
#include <stdlib.h>

#include "base/invariant.h"
#include "base/tuning.h"
#include "markov/solver/components.h"
#include "markov/solver/direct.h"
#include "markov/solver/qualitative.h"
#include "markov/solver/row.h"
#include "numeric/rounding.h"

typedef struct {
    reach_run run;
    state_span open;       /* The states that the graph leaves undecided. */
    uint32_t *component;   /* For each state. */
    uint32_t *position_of; /* For direct_solve. */
    end_set ends;
    double allowance; /* What each component with a cycle may add to the width. */
} unbounded_run;

/* Each side reads only its own bounds, so the two may run at once. */
static bool sweep_side(const unbounded_run *self, state_span span, bound_side side)
{
    const reach_run *run = &self->run;
    double *bound = side == SIDE_UPPER ? run->upper : run->lower;
    bool changed = false;
    for (size_t i = 0; i < span.count; i++) {
        const uint32_t state = span.states[i];
        uint32_t choice = 0;
        const double next =
            state_bound(run->model, run->goal, state, bound, side, run->pivots[side], &choice);
        if (side == SIDE_UPPER ? next < bound[state] : next > bound[state]) {
            bound[state] = next;
            changed = true;
            /* A choice that merely ties might stay in an end component for ever. */
            if (side == reach_followed_side(run)) {
                run->choice[state] = choice;
            }
        }
    }
    return changed;
}

static bool step_side(const unbounded_run *self, state_span span, bound_side side)
{
    const bool changed = sweep_side(self, span, side);
    return (side == SIDE_UPPER && ends_deflate(&self->ends, &self->run)) || changed;
}

static bool step_both(const unbounded_run *self, state_span span, bool parallel)
{
    if (!parallel) {
        const bool changed = step_side(self, span, SIDE_LOWER);
        return step_side(self, span, SIDE_UPPER) || changed;
    }
    int changed = 0;
#pragma omp parallel num_threads(2) reduction(| : changed)
    {
        invariant_check_rounding();
#pragma omp for nowait
        for (int side = SIDE_LOWER; side <= SIDE_UPPER; side++) {
            changed |= step_side(self, span, (bound_side)side);
        }
    }
    return changed != 0;
}

static double widest(const reach_run *run, state_span span)
{
    double width = 0.0;
    for (size_t i = 0; i < span.count; i++) {
        width = greater(width, run->upper[span.states[i]] - run->lower[span.states[i]]);
    }
    return width;
}

/* The largest width among the states that the component leads to. */
static double inherited_width(const unbounded_run *self, state_span span)
{
    const mdp *model = self->run.model;
    double width = 0.0;
    for (size_t i = 0; i < span.count; i++) {
        const uint32_t end = mdp_first_transition(model, span.states[i] + 1);
        for (uint32_t t = mdp_first_transition(model, span.states[i]); t < end; t++) {
            const uint32_t target = model->target[t];
            if (model->hi[t] > 0.0 && self->component[target] != self->component[span.states[0]]) {
                width = greater(width, self->run.upper[target] - self->run.lower[target]);
            }
        }
    }
    return width;
}

/* Whether going on at the last epoch's rate would be much dearer than that epoch. */
static bool converges_slowly(double before, double after, double goal)
{
    return after * pow(after / before, 6.0) > goal;
}

static bool solve_cycle(unbounded_run *self, state_span span)
{
    reach_run *run = &self->run;
    const uint64_t size = span_transitions(run->model, span);
    const bool parallel = run->settings->threads > 1 && size >= tuning->solver_parallel_transitions;
    const double floor = inherited_width(self, span);
    const double goal = floor + self->allowance;
    const uint64_t start = run->work;
    double width = 1.0;
    for (uint64_t sweeps = tuning->solver_first_sweeps; width > goal && run->ended == SOLVE_PRECISE;
         sweeps *= 2) {
        if (!ends_find(&self->ends, run, span)) {
            return false;
        }
        const double before = width;
        bool changed = true;
        uint64_t done = 0;
        for (; done < sweeps && changed && width > goal && reach_spend(run, 2 * size); done++) {
            changed = step_both(self, span, parallel);
            width = widest(run, span);
        }
        if (width > goal && run->ended == SOLVE_PRECISE &&
            converges_slowly(before - floor, width - floor, self->allowance)) {
            /* As much as iteration has had, so that trying costs a constant factor at most. */
            const uint64_t share =
                changed ? (run->work - start) / 4 : tuning->solver_stalled_direct_sweeps * size;
            direct_solve(run, span, &self->ends, self->position_of,
                         share + tuning->solver_least_direct_work);
            width = widest(run, span);
        }
        if (done == 1 && !changed && width == before) {
            break;
        }
    }
    return ends_find(&self->ends, run, (state_span){0});
}

static bool has_cycle(const mdp *model, state_span span)
{
    const uint32_t state = span.states[0];
    const uint32_t end = mdp_first_transition(model, state + 1);
    for (uint32_t t = mdp_first_transition(model, state); t < end; t++) {
        if (model->target[t] == state && model->hi[t] > 0.0) {
            return true;
        }
    }
    return span.count > 1;
}

static bool find_components(unbounded_run *self)
{
    const mdp *model = self->run.model;
    for (uint32_t state = 0; state < model->state_count; state++) {
        self->component[state] = MDP_NONE;
        self->position_of[state] = MDP_NONE;
        if (self->run.lower[state] < self->run.upper[state]) {
            self->open.states[self->open.count++] = state;
        }
    }
    uint8_t *live = malloc(model->transition_count);
    for (size_t t = 0; live != NULL && t < model->transition_count; t++) {
        const uint32_t target = model->target[t];
        live[t] = model->hi[t] > 0.0 && self->run.lower[target] < self->run.upper[target];
    }
    const bool found = live != NULL && components_find(self->open, self->component, model, live);
    free(live);
    return found;
}

static bool solve_components(unbounded_run *self)
{
    const mdp *model = self->run.model;
    size_t cycles = 0;
    for (state_span rest = self->open; rest.count > 0;) {
        const state_span span = components_first(rest, self->component);
        cycles += has_cycle(model, span);
        rest = span_after(rest, span);
    }
    if (cycles > 0 && !ends_create(&self->ends, model)) {
        return false;
    }
    self->allowance = 0.9 * self->run.settings->precision / (double)(cycles + (cycles == 0));
    for (state_span rest = self->open; rest.count > 0;) {
        const state_span span = components_first(rest, self->component);
        sweep_side(self, span, SIDE_LOWER);
        sweep_side(self, span, SIDE_UPPER);
        if (has_cycle(model, span) && !solve_cycle(self, span)) {
            return false;
        }
        rest = span_after(rest, span);
    }
    return true;
}

static bool write_strategy(solve_result *result, const reach_run *run)
{
    result->strategy = malloc(run->model->state_count * sizeof *result->strategy);
    for (uint32_t state = 0; result->strategy != NULL && state < run->model->state_count; state++) {
        result->strategy[result->strategy_count++] = (strategy_entry){0, state, run->choice[state]};
    }
    return result->strategy != NULL;
}

bool unbounded_solve(solve_result *result, const mdp *model, const solve_goal *goal,
                     const solve_settings *settings)
{
    const size_t states = model->state_count;
    uint32_t *by_state = calloc(4 * states, sizeof *by_state);
    uint32_t *by_row = calloc(2 * model->row_count, sizeof *by_row);
    unbounded_run self = {.run = {.model = model,
                                  .goal = goal,
                                  .settings = settings,
                                  .lower = result->lower,
                                  .upper = result->upper}};
    bool solved = by_state != NULL && by_row != NULL;
    if (solved) {
        self.run.choice = by_state;
        self.open.states = by_state + states;
        self.component = by_state + 2 * states;
        self.position_of = by_state + 3 * states;
        self.run.pivots[SIDE_LOWER] = by_row;
        self.run.pivots[SIDE_UPPER] = by_row + model->row_count;
        solved = reverse_build(&self.run.reverse, model, goal->role) &&
                 qualitative_solve(&self.run) && find_components(&self) &&
                 solve_components(&self) &&
                 (!settings->wants_strategy || write_strategy(result, &self.run));
        result->work = self.run.work;
        result->graph_searched = self.run.found_ones;
    }
    if (solved && widest(&self.run, self.open) > settings->precision) {
        result->ended = self.run.ended != SOLVE_PRECISE ? self.run.ended : SOLVE_STALLED;
    }
    ends_free(&self.ends);
    reverse_free(&self.run.reverse);
    free(by_state);
    free(by_row);
    return solved;
}
