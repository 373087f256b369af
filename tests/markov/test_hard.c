/* Models whose values have a closed form, and that defeat plain value iteration or rounding. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "markov/oracle.h"
#include "numeric/interval.h"

static const solve_settings USUAL = {.precision = 1e-6, .threads = 1, .work = 2000000000};

static void add_row(mdp *process, uint32_t left, interval to_left, uint32_t right)
{
    REQUIRE(mdp_add_transition(process, left, to_left.lo, to_left.hi) &&
            mdp_add_transition(process, right, 1.0 - to_left.hi, 1.0 - to_left.lo) &&
            mdp_end_row(process));
}

/* The first state is the target, and the last is to be avoided. */
static solve_result solve(const mdp *process, uint64_t steps, bool strategy_max, bool nature_max,
                          const solve_settings *settings)
{
    uint8_t *role = calloc(process->state_count, 1);
    REQUIRE(role != NULL);
    role[0] = ROLE_TARGET;
    role[process->state_count - 1] = ROLE_AVOID;
    const solve_goal goal = {role, steps, strategy_max, nature_max};
    solve_result result;
    const smalto_status status = solve_reach(&result, process, &goal, settings, NULL);
    free(role);
    REQUIRE(status == SMALTO_OK);
    return result;
}

static void expect_value(solve_result result, size_t state, double value, double width)
{
    CHECK(result.lower[state] <= value && value <= result.upper[state] &&
              result.upper[state] - result.lower[state] <= width,
          "state %zu: %.17g against [%.17g, %.17g]", state, value, result.lower[state],
          result.upper[state]);
    solve_result_free(&result);
}

/* Haddad and Monmege's chain: each arm throws a run back to the centre half of the time, so the
 * value there is the probability of stepping left. */
static mdp two_arms(uint32_t arm, bool with_choices)
{
    mdp process = {0};
    for (uint32_t state = 0; state <= 2 * arm; state++) {
        if (state != arm) {
            const uint32_t outward = state < arm ? state - (state > 0) : state + (state < 2 * arm);
            add_row(&process, outward, (interval){0.5, 0.5}, arm);
        } else if (with_choices) {
            add_row(&process, arm - 1, (interval){0.625, 0.75}, arm + 1);
            add_row(&process, arm - 1, (interval){0.25, 0.875}, arm + 1);
        } else {
            add_row(&process, arm - 1, (interval){0.75, 0.75}, arm + 1);
        }
        REQUIRE(mdp_end_state(&process));
    }
    REQUIRE(mdp_settle(&process, NULL) == SMALTO_OK);
    return process;
}

TEST(hard, chains_that_take_astronomically_many_steps)
{
    mdp process = two_arms(300, false);
    expect_value(solve(&process, SOLVE_UNBOUNDED, true, true, &USUAL), 300, 0.75, 1e-10);
    mdp_free(&process);
    const double values[] = {0.25, 0.625, 0.75, 0.875};
    process = two_arms(60, true);
    for (int i = 0; i < 4; i++) {
        expect_value(solve(&process, SOLVE_UNBOUNDED, i & 1, i & 2, &USUAL), 60, values[i], 1e-6);
    }
    mdp_free(&process);
}

TEST(hard, the_strategy_tells_rows_apart_that_one_step_does_not)
{
    const solve_settings settings = {.precision = 1e-6, .threads = 1, .wants_strategy = true};
    mdp process = two_arms(60, true);
    for (int i = 0; i < 4; i++) {
        const bool strategy_max = i & 1;
        const bool nature_max = i & 2;
        solve_result result = solve(&process, SOLVE_UNBOUNDED, strategy_max, nature_max, &settings);
        /* The wider row is the better one for whoever has nature on their side. */
        CHECK(result.strategy[60].choice == (strategy_max == nature_max), "directions %d", i);
        solve_result_free(&result);
    }
    mdp_free(&process);
}

TEST(hard, choices_that_almost_always_wait)
{
    mdp process;
    load_texts(&process,
               "3 4 8\n0 0 0 1\n2 0 2 1\n"
               "1 0 1 0.999999999999996\n1 0 0 3e-15\n1 0 2 1e-15\n"
               "1 1 1 0.999999999999996\n1 1 0 1e-15\n1 1 2 3e-15\n",
               "0=\"init\"\n1: 0\n");
    const solve_settings brief = {.precision = 1e-6, .threads = 1, .work = 1000000};
    expect_value(solve(&process, SOLVE_UNBOUNDED, true, true, &brief), 1, 0.75, 1e-10);
    expect_value(solve(&process, SOLVE_UNBOUNDED, false, false, &brief), 1, 0.25, 1e-10);
    mdp_free(&process);
}

TEST(hard, a_question_beyond_reach_keeps_sound_bounds)
{
    mdp process = two_arms(200, true);
    const solve_settings brief = {.precision = 1e-6, .threads = 1, .work = 3000000};
    const solve_result result = solve(&process, SOLVE_UNBOUNDED, true, true, &brief);
    CHECK(result.ended != SOLVE_PRECISE, "a wide enclosure passed for a precise one");
    expect_value(result, 200, 0.875, 1.0);
    mdp_free(&process);
}

/* A fair walk in which each state may also wait, which makes it an end component. */
static mdp ruin(uint32_t length, interval to_left)
{
    mdp process = {0};
    for (uint32_t state = 0; state <= length; state++) {
        add_row(&process, state, (interval){0.5, 0.5}, state);
        add_row(&process, state - (state > 0), to_left, state + (state < length));
        REQUIRE(mdp_end_state(&process));
    }
    REQUIRE(mdp_settle(&process, NULL) == SMALTO_OK);
    return process;
}

TEST(hard, a_long_walk_with_an_end_component_at_every_state)
{
    mdp process = ruin(4096, (interval){0.25, 0.5});
    expect_value(solve(&process, SOLVE_UNBOUNDED, true, true, &USUAL), 1024, 0.75, 1e-6);
    expect_value(solve(&process, SOLVE_UNBOUNDED, false, true, &USUAL), 1024, 0.0, 0.0);
    mdp_free(&process);
}

/* State 1 may stay by ten loops with this upper bound, or else must reach the target. */
static solve_result least_with_ten_loops(const char *bound, uint64_t steps)
{
    char text[1024];
    char *end = text + sprintf(text, "3 13\n0 0 1\n1 0 [0,1]\n");
    for (int i = 0; i < 10; i++) {
        end += sprintf(end, "1 1 [0,%s]\n", bound);
    }
    sprintf(end, "2 2 1\n");
    mdp process;
    load_texts(&process, text, "0=\"init\"\n1: 0\n");
    const solve_result result = solve(&process, steps, false, false, &USUAL);
    mdp_free(&process);
    return result;
}

TEST(hard, decimals_mean_their_exact_values)
{
    expect_value(least_with_ten_loops("0.1", SOLVE_UNBOUNDED), 1, 0.0, 0.0);
    expect_value(least_with_ten_loops("0.1", 50), 1, 0.0, 0.0);
    expect_value(least_with_ten_loops("1e-1", SOLVE_UNBOUNDED), 1, 0.0, 0.0);
    expect_value(least_with_ten_loops("3/30", SOLVE_UNBOUNDED), 1, 0.0, 0.0);
    expect_value(least_with_ten_loops("0.099999999999999", SOLVE_UNBOUNDED), 1, 1.0, 0.0);
    /* This reads as the same double as 0.1, so only both answers together are right. */
    expect_value(least_with_ten_loops("0.099999999999999999999", SOLVE_UNBOUNDED), 1, 1.0, 1.0);
}

TEST(hard, a_probability_below_the_doubles_is_not_zero)
{
    mdp process;
    load_texts(&process, "3 4\n0 0 1\n1 0 1e-400\n1 1 1\n2 2 1\n", "0=\"init\"\n1: 0\n");
    expect_value(solve(&process, SOLVE_UNBOUNDED, true, true, &USUAL), 1, 1.0, 0.0);
    solve_result result = solve(&process, 5, true, true, &USUAL);
    CHECK(result.lower[1] == 0.0 && result.upper[1] > 0.0, "[%g, %g]", result.lower[1],
          result.upper[1]);
    solve_result_free(&result);
    mdp_free(&process);
}

TEST(hard, a_huge_step_bound_ends_at_the_fixed_point)
{
    mdp process = ruin(4, (interval){0.5, 0.5});
    expect_value(solve(&process, UINT64_C(1) << 49, true, true, &USUAL), 1, 0.75, 1e-9);
    mdp_free(&process);
}

static bool always(void *context)
{
    (void)context;
    return true;
}

TEST(hard, a_cancelled_run_keeps_sound_bounds)
{
    mdp process = ruin(4096, (interval){0.5, 0.5});
    const solve_settings cancelled = {
        .precision = 1e-6, .threads = 1, .stop = &(stop_token){.cancelled = always}};
    const uint64_t steps[] = {SOLVE_UNBOUNDED, 1000000000000, 10000000};
    for (size_t i = 0; i < 3; i++) {
        const solve_result result = solve(&process, steps[i], true, true, &cancelled);
        CHECK(result.ended == SOLVE_EXPIRED, "it ended by %d", result.ended);
        CHECK(result.upper[1024] >= 0.75, "the upper bound is %g", result.upper[1024]);
        expect_value(result, 4000, 0.0, 1.0);
    }
    mdp_free(&process);
}

static mdp scattered(uint32_t states)
{
    test_random random = {5};
    mdp process = {0};
    for (uint32_t state = 0; state < states; state++) {
        for (int row = 0; row < 2; row++) {
            for (uint32_t i = 0; i < 6; i++) {
                const uint32_t end = test_below(&random, 2) ? 0 : states - 1;
                REQUIRE(mdp_add_transition(
                    &process, i ? (uint32_t)test_below(&random, states) : end,
                    test_uniform(&random, 0.1, 0.16), test_uniform(&random, 0.17, 0.3)));
            }
            REQUIRE(mdp_end_row(&process));
        }
        REQUIRE(mdp_end_state(&process));
    }
    REQUIRE(mdp_settle(&process, NULL) == SMALTO_OK);
    return process;
}

TEST(hard, the_thread_count_changes_no_bit)
{
    mdp process = scattered(6000);
    const size_t size = process.state_count * sizeof(double);
    for (int kind = 0; kind < 3; kind++) {
        const uint64_t steps = kind == 2 ? SOLVE_UNBOUNDED : 6;
        solve_settings settings = {.precision = 1e-3, .threads = 1, .stepwise = kind == 1};
        solve_result one = solve(&process, steps, true, false, &settings);
        settings.threads = 3;
        solve_result three = solve(&process, steps, true, false, &settings);
        CHECK(memcmp(one.lower, three.lower, size) == 0 &&
                  memcmp(one.upper, three.upper, size) == 0,
              "the bounds of kind %d differ", kind);
        solve_result_free(&one);
        solve_result_free(&three);
    }
    mdp_free(&process);
}
