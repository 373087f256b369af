/* The solver's test of a proposed vector lets no wrong one through. */
#include "markov/directly.h"
#include "steering/dice.h"

TEST(steering, random_vectors_leave_the_solver_sound)
{
    test_random random = {5};
    size_t adopted = 0;
    for (size_t round = 0; round < 1500; round++) {
        dice_seed(round);
        toy_game toy;
        mdp process;
        toy_draw(&toy, &random, 2 + round % 3);
        toy_game_load(&process, &toy);
        const solve_goal goal = {toy.role, SOLVE_UNBOUNDED, round & 1, round & 2};
        double bounds[2][TOY_STATES];
        long double truth[TOY_STATES];
        solve_directly(bounds, &process, &goal);
        toy_solve(truth, &toy, &goal, NULL);
        for (size_t state = 0; state < toy.state_count; state++) {
            const double lower = bounds[0][state], upper = bounds[1][state];
            CHECK(lower <= truth[state] + 1e-9 && truth[state] - 1e-9 <= upper,
                  "round %zu: %Lg is not in [%g, %g]", round, truth[state], lower, upper);
            adopted += upper - lower > 1e-6 && upper - lower < 1.0;
        }
        mdp_free(&process);
    }
    CHECK(adopted >= 50, "only %zu bounds came from a random vector", adopted);
}
