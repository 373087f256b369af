#include "markov/directly.h"

#include "markov/solver/direct.h"
#include "markov/solver/qualitative.h"

static void solve_run(reach_run *run)
{
    uint32_t open[TOY_STATES];
    uint32_t node_of[TOY_STATES];
    state_span span = {open, 0};
    end_set ends;
    REQUIRE(reverse_build(&run->reverse, run->model, run->goal->role) && qualitative_solve(run) &&
            ends_create(&ends, run->model));
    for (uint32_t state = 0; state < run->model->state_count; state++) {
        node_of[state] = MDP_NONE;
        if (run->lower[state] < run->upper[state]) {
            open[span.count++] = state;
        }
    }
    if (span.count > 0) {
        direct_solve(run, span, &ends, node_of, 10000000);
    }
    ends_free(&ends);
    reverse_free(&run->reverse);
}

void solve_directly(double bounds[2][TOY_STATES], const mdp *process, const solve_goal *goal)
{
    uint32_t choice[TOY_STATES] = {0};
    uint32_t pivots[2][TOY_STATES * TOY_ROWS] = {{0}};
    reach_run run = {.model = process,
                     .goal = goal,
                     .settings = &(solve_settings){0},
                     .lower = bounds[0],
                     .upper = bounds[1],
                     .choice = choice,
                     .pivots = {pivots[0], pivots[1]}};
    solve_run(&run);
}
