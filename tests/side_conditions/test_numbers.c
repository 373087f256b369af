/* What a fork in an expression implies, and arithmetic at the ends of the doubles. */
#include <math.h>
#include <stdlib.h>

#include "abstraction/constraints.h"
#include "base/array.h"
#include "numeric/oracle.h"
#include "random_systems/pitfall.h"

/* v and w are uniform around 0, and `up` and `down` are 0 for half of w. Only a missing value
 * fails. */
#define EVALUATED(expression)                                                                      \
    "{'initial': {'x': 0}, 'noise': {'v': {'uniform': [-1, 1]}, 'w': {'uniform': [-1, 1]}},"       \
    " 'let': {'up': 'max(w, 0)', 'down': 'min(w, 0)'}, 'next': {'x': 'tanh(" expression ")'},"     \
    " 'fail': 'x > 5', 'horizon': 1}"

TEST(side_forks, a_comparison_proves_no_more_than_it_says)
{
    static const pitfall cases[] = {
        {EVALUATED("v < w ? (w < v ? log(v - 2) : 0) : 0"), 0, 0},
        {EVALUATED("v > 0 ? 1 / (v * up) : 0"), 0.25, 0.5},
        {EVALUATED("v > 0 ? 1 / (up * v) : 0"), 0.25, 0.5},
        {EVALUATED("v > 0 ? 1 / (" PITFALL_VAGUE_ZERO " * v) : 0"), 0.5, 0.7},
        /* 0^0 is 1. */
        {EVALUATED("up^max(v, 0) > 0.5 ? 1 / up : 0"), 0.25, 0.5},
        {EVALUATED("up > v ? 1 / up : 0"), 0.25, 0.5},
        {EVALUATED("down < v ? 1 / down : 0"), 0.25, 0.5},
        {EVALUATED("w > v ? sqrt(-2 * (w - v)) : 0"), 0.5, 0.5},
        {EVALUATED("w != 0 ? w^0.25 : 0"), 0.5, 0.5},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(side_numbers, no_pole_of_the_tangent_is_lost_in_rounding)
{
    for (int k = 0; k < 2000; k++) {
        const long double pole = (k + 0.5L) * acosl(-1.0L);
        const double below = (double)pole < pole ? (double)pole : nextafter((double)pole, 0.0);
        interval range;
        const interval around = {below, nextafter(below, INFINITY)};
        CHECK(interval_tan(&range, around) == DEFINED_SOMEWHERE, "pole %d", k);
    }
}

TEST(side_numbers, multipliers_that_overflow_bound_nothing)
{
    /* The guard leaves the first symbol from -1 to 0. */
    static constraints region;
    constraints_start(&region, 2);
    REQUIRE(constraints_add(&region, (const double[]){-1.0, -1e-9, 1.0}) == ROW_CUTS);
    affine *form = oracle_new_form();
    affine_symbol(form, (interval){-1e307, 1e307}, 0);
    const interval range = constraints_range(&region, form);
    CHECK(range.lo <= -1e307 && range.hi >= 0.0, "[%g, %g]", range.lo, range.hi);
    free(form);
}

/* The search passes over slopes below 1e-10, which can leave a multiplier negative. */
TEST(side_numbers, guards_that_are_nearly_flat_lose_no_point)
{
    static const double sizes[] = {1.0, 4e-10, 1e-10};
    static constraints region;
    test_random random = {5};
    affine *form = oracle_new_form();
    size_t lost = 0;
    for (int turn = 0; turn < 60000; turn++) {
        /* Every guard holds at a point on an edge of the box, where the form is `value`. */
        const double point[3] = {1.0, test_uniform(&random, -1, 1), test_uniform(&random, -1, 1)};
        constraints_start(&region, 3);
        for (int guard = 0; guard < 3; guard++) {
            double row[4] = {1e-14};
            for (size_t i = 0; i < 3; i++) {
                row[1 + i] = test_uniform(&random, -1, 1) * sizes[test_below(&random, 3)];
                row[0] -= row[1 + i] * point[i];
            }
            constraints_assume(&region, row);
        }
        *form = (affine){.range = interval_whole(), .count = 3};
        double value = 0.0;
        for (size_t i = 0; i < affine_padded(3); i++) {
            form->term[i] = i < 3 ? test_uniform(&random, -1, 1) : 0.0;
            value += i < 3 ? form->term[i] * point[i] : 0.0;
        }
        const interval range = constraints_range(&region, form);
        lost += value < range.lo - 1e-12 || value > range.hi + 1e-12;
    }
    CHECK(lost == 0, "%zu points were lost", lost);
    free(form);
}

TEST(side_numbers, a_probability_that_rounds_up_to_the_least_double_is_not_bounded_by_it)
{
    /* It is 3.24e-324, so a lower bound must be 0. */
    model *loop = pitfall_load(
        "{" PITFALL_ARGMAX(
            "1") "'initial': {'x': 0}, 'next': {'x': 'x + u'},"
                 " 'faults': [{'kind': 'replace', 'with': 'b', 'probability': 1.8e-162}],"
                 " 'fail': 'x > 1.5', 'horizon': 2}",
        NULL);
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        analysis_options options = trial_options(way, 3000000);
        options.aim = AIM_VERDICT;
        portfolio_result result = trial_run(loop, options);
        const interval worst = result.tally.worst;
        CHECK(worst.lo == 0.0 && worst.hi > 0.0 && worst.hi < 1e-200, "%s gives [%g, %g]",
              trial_way_name(way), worst.lo, worst.hi);
        portfolio_result_free(&result);
    }
    model_free(loop);
}
