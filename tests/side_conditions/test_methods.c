/* What the two methods carry over from one cell or pass to the next. */
#include <math.h>

#include "abstraction/witness.h"
#include "base/array.h"
#include "random_systems/pitfall.h"

static double switching_fails(const double *start)
{
    double x = start[0];
    for (int step = 0; step < 7 && fabs(x - 0.55) >= 0.05; step++) {
        x += (x > 0.0 ? -0.4375 : 0.75) + 0.25 * sin(5.0 * x);
    }
    return fabs(x - 0.55) < 0.05;
}

static double fading_fails(const double *start)
{
    return sin(40.0 * start[0]) * pow(0.999, 39) >= 0.5;
}

TEST(side_unroll, a_residual_speaks_only_of_its_own_step_and_symbols)
{
    check_pitfall_cells(
        "{" PITFALL_ARGMAX(
            "x") "'initial': {'x': [-2, 2]}, 'horizon': 7, 'fail': 'abs(x - 0.55) < 0.05',"
                 " 'next': {'x': 'x - 0.4375 + 1.1875 * u + 0.25 * sin(5 * x)'}}",
        switching_fails, 0.01);
    /* The errors need more symbols than a set may keep, and that of x is the cheapest to drop. */
    check_pitfall_cells(
        "{'initial': {'x': [0, 1], 'y': 0, 'z': 0}, 'horizon': 40, 'final': 'y < 0.5',"
        " 'next': {'x': 'x', 'y': 'step < 1 ? sin(40 * x) : 0.999 * y', 'z': '0.3 * z + y'}}",
        fading_fails, 0.01);
}

/* Grains of w glide across the cells. No slice ends where s changes its sign. */
#define GLIDING(next, rest)                                                                        \
    "'initial': {'x': 0}, 'let': {'s': 'w - 0.3'}, 'next': {'x': '" next "'},"                     \
    " 'final': 'x < 0.02', 'horizon': 1, " rest "}"
#define NOISE "'noise': {'w': {'uniform': [-1, 1]}"

/* In each, x ends at |s|. */
TEST(side_partition, no_expectation_moves_past_a_fork_that_knows_the_noise)
{
    static const pitfall cases[] = {
        {"{" GLIDING("s < 0 ? -s : s", NOISE "}"), 0.98, 0.05},
        {"{" GLIDING("g * s", NOISE ", 'g': {'values': [-1, 1]}}"), 0.98, 0.05},
        {"{" PITFALL_CONTROLLER("softmax", "2000 * s")
             PITFALL_ACTIONS GLIDING("(1 - 2 * u) * s", NOISE "}"),
         0.98, 0.05},
        {"{'controller': {'controls': {'u': 1}}, " GLIDING(
             "u * s",
             NOISE "}, 'faults': [{'kind': 'distort', 'set': {'u': -1}, 'probability': [0, 1]}]"),
         0.98, 0.05},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

#define STILL(initial, rest)                                                                       \
    "{'initial': {'x': " initial "}, 'next': {'x': 'x'}, 'horizon': 1, " rest "}"

static double narrow_risk(const double *start)
{
    return start[0] < 0.0 ? 1.0 : fabs(start[0] - 0.71) < 1e-4 ? 0.5 : 0.0;
}

TEST(side_starts, what_lies_outside_the_true_box_is_no_start)
{
    static const pitfall cases[] = {
        /* These are the doubles on each side of a tenth. */
        {STILL("0.1", "'fail': 'x >= 7205759403792794 / 2^56'"), 0, 1},
        {STILL("0.1", "'fail': 'x <= 7205759403792793 / 2^56'"), 0, 1},
        {STILL("['" PITFALL_VAGUE_ZERO "', 1]", "'fail': 'x < 0'"), 0, 1e-3},
    };
    check_pitfalls(cases, COUNT_OF(cases));
    check_pitfall_cells("{'initial': {'x': ['" PITFALL_VAGUE_ZERO
                        "', 1]}, 'horizon': 1, 'fail': 'x < 0',"
                        " 'noise': {'w': {'values': [-1, 1], 'probabilities': [0.5, 0.5]}},"
                        " 'next': {'x': 'abs(x - 0.71) < 1e-4 ? w : 1'}}",
                        narrow_risk, 1e-3);
}

TEST(side_starts, a_verdict_holds_for_every_value_that_the_threshold_may_have)
{
    model *loop = pitfall_load(
        STILL("0", "'fail': 'x > 1', 'threshold': '0.5 + " PITFALL_VAGUE_ZERO "'"), NULL);
    CHECK(verdict_of(loop, interval_point(0.5 + 1e-9)) != VERDICT_SAFE, "above the threshold");
    CHECK(verdict_of(loop, interval_point(0.5 - 1e-9)) != VERDICT_UNSAFE, "below the threshold");
    model_free(loop);
}

TEST(side_starts, trying_the_ends_of_a_range_leaves_later_bounds_whole)
{
    /* Only the inside of the range fails. */
    model *loop =
        pitfall_load("{'initial': {'x': 0}, 'noise': {'w': {'range': [0, 1]}}, 'horizon': 1,"
                     " 'next': {'x': 'w'}, 'fail': 'abs(x - 0.3) < 1e-9'}",
                     NULL);
    witness *search = witness_new(loop, NULL);
    REQUIRE(search != NULL);
    for (int turn = 0; turn < 2; turn++) {
        CHECK(witness_bound(search, (const double[]){0.0}, 100000).hi == 1.0, "turn %d", turn);
    }
    witness_free(search);
    model_free(loop);
}
