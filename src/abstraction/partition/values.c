#include "abstraction/partition/values.h"

#include "abstraction/partition/starts.h"
#include "base/count.h"
#include "markov/game_forever.h"

enum {
    FEWEST_SKETCHES = 16,
    POLL_WORK = 100000,
    /* Sweeps for each pass so far that come before the unbounded solver. */
    ENDLESS_SWEEPS = 32
};

static const double MOST_SURPRISE = 3.0;

size_t partition_bytes(const partition *self)
{
    return tree_bytes(&self->space) + self->plan_bytes + game_bytes(&self->rules) +
           self->rules.state_count * sizeof(node_id);
}

void partition_reset_values(partition *self)
{
    game_solver_free(&self->solver);
    for (size_t i = 0; i < self->rules.rate_count; i++) {
        game_set_rate(&self->rules, i, step_rate(self->loop, (uint32_t)i));
    }
}

static size_t count_sketches(const partition *self)
{
    const size_t fit = self->sketch_bytes / (self->rules.state_count * sizeof(game_sketch));
    return larger(fit, FEWEST_SKETCHES);
}

static bool start(partition *self)
{
    const size_t sweeps = ENDLESS_SWEEPS * (self->passes < 32 ? self->passes + 1 : 32);
    return game_solver_create(&self->solver, &self->rules,
                              self->loop->endless ? sweeps : self->loop->horizon,
                              count_sketches(self), self->options->threads);
}

static void note_peak(partition *self)
{
    pass_costs *costs = &self->costs;
    const size_t blaming = self->rules.state_count * (self->space.axes + 3) * sizeof(uint64_t);
    const size_t solving = game_solver_bytes(&self->solver) + larger(blaming, costs->forever_bytes);
    const size_t before = costs->peak_bytes;
    costs->peak_bytes = partition_bytes(self) + larger(solving, costs->link_bytes);
    if (before > 0 && costs->meant_growth > 0.0) {
        const double growth = (double)costs->peak_bytes / (double)before - 1.0;
        costs->surprise = lesser(growth / costs->meant_growth, MOST_SURPRISE);
        costs->meant_growth = 0.0;
    }
}

static round_end solve_forever(partition *self, const round_budget *budget, uint64_t spent)
{
    game_solver *solver = &self->solver;
    const size_t held = partition_bytes(self) + game_solver_bytes(solver);
    const size_t most = partition_most_bytes(budget);
    const forever_limits limits = {self->options->stop, budget_most_work(budget, spent),
                                   most > held ? most - held : 0};
    const uint64_t before = solver->work;
    const forever_end end = game_solve_forever(solver, &limits, &self->costs.forever_bytes);
    self->work += solver->work - before;
    static const round_end ends[] = {[FOREVER_SOLVED] = ROUND_DONE,
                                     [FOREVER_EXPIRED] = ROUND_EXPIRED,
                                     [FOREVER_NO_WORK] = ROUND_WORK,
                                     [FOREVER_NO_MEMORY] = ROUND_MEMORY};
    return ends[end];
}

round_end partition_solve(partition *self, const round_budget *budget, uint64_t pause)
{
    game_solver *solver = &self->solver;
    const uint64_t begun = self->work;
    if (solver->rules == NULL) {
        partition_reset_values(self);
        if (!start(self)) {
            game_solver_free(solver);
            return ROUND_MEMORY;
        }
        self->work += solver->work;
    }
    for (uint64_t poll = 0; !game_solver_done(solver);) {
        if (self->work >= pause) {
            return ROUND_DONE;
        }
        if (self->work >= poll) {
            if (stop_is_due(self->options->stop)) {
                return ROUND_EXPIRED;
            }
            poll = self->work + POLL_WORK;
        }
        const uint64_t before = solver->work;
        game_solver_sweep(solver);
        self->work += solver->work - before;
    }
    if (self->loop->endless) {
        const round_end end = solve_forever(self, budget, self->work - begun);
        if (end != ROUND_DONE) {
            return end;
        }
    }
    note_peak(self);
    partition_publish(self);
    partition_count(self);
    self->costs.solve_work = solver->work;
    if (self->stage == STAGE_SOLVE) {
        self->stage = STAGE_SOLVED;
    }
    return ROUND_DONE;
}
