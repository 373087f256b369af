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

static bool start(partition *self)
{
    const size_t fit = self->sketch_bytes / (self->rules.state_count * sizeof(game_sketch));
    const size_t sweeps = ENDLESS_SWEEPS * (self->passes < 32 ? self->passes + 1 : 32);
    return game_solver_create(
        &self->solver, &self->rules, self->loop->endless ? sweeps : self->loop->horizon,
        fit > FEWEST_SKETCHES ? fit : FEWEST_SKETCHES, self->settings->threads);
}

static void note_peak(partition *self)
{
    const size_t blaming = self->rules.state_count * (self->space.axes + 3) * sizeof(uint64_t);
    /* The unbounded solver's forms of the game, as measured. */
    const size_t forever = self->loop->endless ? 16 * game_bytes(&self->rules) : 0;
    const size_t solving = game_solver_bytes(&self->solver) + larger(blaming, forever);
    self->costs.peak_bytes = partition_bytes(self) + larger(solving, self->costs.link_bytes);
}

round_end partition_solve(partition *self, uint64_t pause)
{
    game_solver *solver = &self->solver;
    if (solver->rules == NULL) {
        partition_reset_values(self);
        if (!start(self)) {
            game_solver_free(solver);
            return ROUND_MEMORY;
        }
        self->work += solver->work;
        note_peak(self);
    }
    for (uint64_t poll = 0; !game_solver_done(solver);) {
        if (self->work >= pause) {
            return ROUND_DONE;
        }
        if (self->work >= poll) {
            if (watch_expired(self->settings->limit)) {
                return ROUND_EXPIRED;
            }
            poll = self->work + POLL_WORK;
        }
        const uint64_t before = solver->work;
        game_solver_sweep(solver);
        self->work += solver->work - before;
    }
    if (self->loop->endless) {
        const uint64_t before = solver->work;
        if (!game_solve_forever(solver, self->settings->limit)) {
            return ROUND_MEMORY;
        }
        self->work += solver->work - before;
    }
    partition_publish(self);
    partition_count(self);
    self->costs.solve_work = solver->work;
    if (self->stage == STAGE_SOLVE) {
        self->stage = STAGE_SOLVED;
    }
    return ROUND_DONE;
}
