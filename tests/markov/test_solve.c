/* The solver against textbook value iteration on random games. */
#include <math.h>

#include "markov/directly.h"
#include "markov/oracle.h"
#include "markov/solver/sweep.h"

/* The oracle's own error, with and without a step bound. */
static long double slack_of(const solve_goal *goal)
{
    return goal->steps == SOLVE_UNBOUNDED ? 1e-12L : 1e-17L;
}

static void check_enclosure(const solve_result *result, const toy_game *toy, const solve_goal *goal,
                            const solve_result *followed, double width, size_t round)
{
    long double value[TOY_STATES];
    toy_solve(value, toy, goal, followed);
    for (size_t state = 0; state < toy->state_count; state++) {
        const double lower = result->lower[state];
        const double upper = result->upper[state];
        CHECK(lower <= value[state] + slack_of(goal) && value[state] - 1e-17L <= upper &&
                  upper - lower <= (value[state] == 0 ? 0.0 : width),
              "round %zu, state %zu%s: %.18Lg against [%.17g, %.17g]", round, state,
              followed != NULL ? ", by its strategy" : "", value[state], lower, upper);
    }
}

static void compare_with_oracle(const toy_game *toy, const mdp *process, uint64_t steps,
                                const solve_settings *settings, size_t round)
{
    for (int directions = 0; directions < 4; directions++) {
        const solve_goal goal = {toy->role, steps, directions & 1, directions & 2};
        solve_result result;
        REQUIRE(solve_reach(&result, process, &goal, settings, NULL) == SMALTO_OK);
        CHECK(result.ended == SOLVE_PRECISE, "round %zu ended by %d", round, result.ended);
        check_enclosure(&result, toy, &goal, NULL, settings->precision, round);
        check_enclosure(&result, toy, &goal, &result, settings->precision, round);
        solve_result_free(&result);
    }
}

TEST(solve, bounded_values_and_strategies_match_the_oracle)
{
    test_random random = {1};
    for (size_t round = 0; round < 400; round++) {
        toy_game toy;
        mdp process;
        toy_draw(&toy, &random, round % 8 == 0 ? TOY_SUCCESSORS : 4);
        toy_game_load(&process, &toy);
        const solve_settings settings = {
            .precision = 1e-10, .threads = 1, .wants_strategy = true, .stepwise = round % 3 == 0};
        compare_with_oracle(&toy, &process, test_below(&random, 14), &settings, round);
        mdp_free(&process);
    }
}

TEST(solve, unbounded_values_and_strategies_match_the_oracle)
{
    test_random random = {2};
    for (size_t round = 0; round < 500; round++) {
        toy_game toy;
        mdp process;
        toy_draw(&toy, &random, 2 + round % 3);
        toy_game_load(&process, &toy);
        const solve_settings settings = {
            .precision = round % 2 ? 1e-6 : 1e-11, .threads = 1, .wants_strategy = true};
        compare_with_oracle(&toy, &process, SOLVE_UNBOUNDED, &settings, round);
        mdp_free(&process);
    }
}

TEST(solve, the_direct_method_alone_is_sound_and_tight)
{
    test_random random = {3};
    for (size_t round = 0; round < 1200; round++) {
        toy_game toy;
        mdp process;
        toy_draw(&toy, &random, 2 + round % 3);
        toy_game_load(&process, &toy);
        const solve_goal goal = {toy.role, SOLVE_UNBOUNDED, round & 1, round & 2};
        double bounds[2][TOY_STATES];
        solve_directly(bounds, &process, &goal);
        const solve_result result = {.lower = bounds[0], .upper = bounds[1]};
        check_enclosure(&result, &toy, &goal, NULL, 1e-11, round);
        mdp_free(&process);
    }
}

static void check_kernel(sweep_kernel kernel, const toy_game *toy, const mdp *process,
                         const solve_goal *goal)
{
    const double sign = goal->nature_max ? 1.0 : -1.0;
    double values[2][TOY_STATES] = {{sign}, {sign}};
    double scratch[TOY_SUCCESSORS + SWEEP_BATCH + SWEEP_PADDING];
    uint32_t memos[TOY_STATES * TOY_ROWS] = {0};
    for (uint64_t step = 0; step < goal->steps; step++) {
        const sweep_task task = {.model = process,
                                 .role = toy->role,
                                 .strategy_max = goal->strategy_max == goal->nature_max,
                                 .least = fmin(sign, 0.0),
                                 .value = values[step % 2],
                                 .next = values[1 - step % 2],
                                 .memos = memos};
        kernel(&task, 0, toy->state_count, scratch);
    }
    long double truth[TOY_STATES];
    toy_solve(truth, toy, goal, NULL);
    for (size_t state = 0; state < toy->state_count; state++) {
        const long double error = fabsl(sign * values[goal->steps % 2][state] - truth[state]);
        CHECK(error <= (double)goal->steps * sweep_error(process), "state %zu is off by %Lg", state,
              error);
    }
}

TEST(solve, every_kernel_keeps_within_its_error)
{
    sweep_kernel kernels[SWEEP_MOST_KERNELS];
    const size_t count = sweep_kernels(kernels);
    test_random random = {4};
    for (size_t round = 0; round < 400; round++) {
        toy_game toy;
        mdp process;
        toy_draw(&toy, &random, 1 + round % TOY_SUCCESSORS);
        toy_game_load(&process, &toy);
        const solve_goal goal = {toy.role, 1 + test_below(&random, 8), test_below(&random, 2),
                                 test_below(&random, 2)};
        for (size_t i = 0; i < count; i++) {
            check_kernel(kernels[i], &toy, &process, &goal);
        }
        mdp_free(&process);
    }
}
