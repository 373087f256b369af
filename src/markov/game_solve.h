/* Value iteration on a game, one step of the horizon at a time. */
#ifndef SMALTO_MARKOV_GAME_SOLVE_H
#define SMALTO_MARKOV_GAME_SOLVE_H

#include "markov/game_row.h"

enum {
    GAME_MOST_SKETCHES = 256
};

/* After `steps` sweeps, values[s] bounds the probability of failing from state s with that many
 * steps left, for each state that a run can be in by then: steps + depth <= horizon, with equality
 * in a layered game. No value depends on the number of threads. */
typedef struct {
    const game *rules;
    size_t horizon, steps;
    bool settled; /* The last sweep changed nothing, so `values` hold for any more steps. */
    game_value *values;
    uint64_t work; /* In nominal nanoseconds. */

    game_value *spare;
    bool *changed, *changing; /* For each block: in the last sweep, and in this one. */
    uint64_t last_work;
    int threads;
    game_scratch *scratch; /* For each thread. */
    /* Sketch i is of the values after i * stride sweeps. */
    game_sketch *sketches[GAME_MOST_SKETCHES];
    size_t sketch_count, sketch_limit, stride;
} game_solver;

/* Starts from the values with no steps left, and will keep at most `sketches` sketches. The game
 * outlives the solver. False if memory ran out; game_solver_free is safe either way. */
bool game_solver_create(game_solver *solver, const game *rules, size_t horizon, size_t sketches,
                        int threads);
void game_solver_free(game_solver *solver);

static inline bool game_solver_done(const game_solver *solver)
{
    return solver->settled || solver->steps >= solver->horizon;
}

/* Adds one step, unless the solver is done. */
void game_solver_sweep(game_solver *solver);

/* Says that the caller has changed `values` to bounds that hold for any more steps. */
void game_solver_settle(game_solver *solver);

/* Roughly the values with `steps` steps left. The solver is done and was asked for sketches. */
const game_sketch *game_solver_sketch(const game_solver *solver, size_t steps);

size_t game_solver_bytes(const game_solver *solver);

#endif
