/* What the two methods carry over from one cell, pass or rate to the next. */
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

TEST(side_unroll, an_outline_speaks_only_of_its_own_step_and_symbols)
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
#define FLIP(rate)                                                                                 \
    "{'controller': {'controls': {'u': 1}}, " GLIDING(                                             \
        "u * s", NOISE "}, 'faults': [{'kind':"                                                    \
                       " 'distort', 'set': {'u': -1}, 'probability': " rate "}]")

/* In each, x ends at |s|. */
TEST(side_partition, no_expectation_moves_past_a_fork_that_knows_the_noise)
{
    static const pitfall cases[] = {
        {"{" GLIDING("s < 0 ? -s : s", NOISE "}"), 0.98, 0.05},
        {"{" GLIDING("g * s", NOISE ", 'g': {'values': [-1, 1]}}"), 0.98, 0.05},
        {"{" PITFALL_CONTROLLER("softmax", "2000 * s")
             PITFALL_ACTIONS GLIDING("(1 - 2 * u) * s", NOISE "}"),
         0.98, 0.05},
        {FLIP("[0, 1]"), 0.98, 0.05},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

/* Refines one model and solves the geometry again for the other. */
static refine_result rebound(const model *first, const model *second, size_t way, bool rates_vary,
                             uint64_t work, uint64_t more_work)
{
    refine_options options = trial_options(way, 0);
    options.settings.rates_vary = rates_vary;
    options.settings.precision = 1e-3;
    refinement *session = NULL;
    REQUIRE(refine_open(&session, first, &options, NULL) == SMALTO_OK);
    refine_continue(session, work);
    refine_rebind(session, second);
    if (more_work > 0) {
        refine_continue(session, more_work);
    }
    refine_result result;
    REQUIRE(refine_read(&result, session, true, NULL) == SMALTO_OK);
    refine_close(session);
    return result;
}

TEST(side_partition, a_rate_that_may_become_a_range_knows_the_noise)
{
    model *single = pitfall_load(FLIP("0.5"), NULL);
    model *range = pitfall_load(FLIP("[0, 1]"), NULL);
    double gap = 1.0;
    for (uint64_t work = 200000; work < 10000000; work += work / 2) {
        refine_result result = rebound(single, range, 0, true, work, 0);
        const interval mean = result.tally.mean;
        CHECK(interval_contains(mean, 0.98), "[%g, %g]", mean.lo, mean.hi);
        gap = mean.hi - mean.lo;
        refine_result_free(&result);
    }
    CHECK(gap < 0.1, "the gap is %g", gap);
    model_free(single);
    model_free(range);
}

enum {
    WALK_STEPS = 6
};

/* The probability that the loop of WALKING fails from x with `steps` left. */
static double walk_fails(double x, int steps, double p)
{
    if (steps == 0) {
        return 0.0;
    }
    const double stride = sin(7.0 * x) > 0.0 ? 1.0 : 1.25;
    const double once = x + stride > 12.0 ? 1.0 : walk_fails(x + stride, steps - 1, p);
    const double twice = x + 2 * stride > 12.0 ? 1.0 : walk_fails(x + 2 * stride, steps - 1, p);
    return (1.0 - p) * once + p * twice;
}

static double walk_fails_at_even_odds(const double *start)
{
    return walk_fails(start[0], WALK_STEPS, 0.5);
}

static model *load_walk(double p, bool bushy)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{" PITFALL_ARGMAX("sin(7 * x)") "'initial': {'x': [0, 6]}, 'next': {'x': 'x + 1 + u / 4'},"
                                         " 'faults': [{'kind': 'twice', 'probability': %g}], "
                                         "'fail': 'x > 12', 'horizon': %d%s}",
        p, WALK_STEPS,
        /* Noise that nothing reads uses up a walk's allowance in the middle of a step. */
        bushy
            ? ", 'noise': {'g': {'values': [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]}}"
            : "");
    return pitfall_load(text, NULL);
}

TEST(side_unroll, nothing_that_rests_on_the_old_rates_is_kept)
{
    static const double before[] = {0.0, 0.001, 0.05, 0.25, 1.0};
    for (size_t i = 0; i < 8 * COUNT_OF(before); i++) {
        model *first = load_walk(before[i / 8], (i & 4U) != 0);
        model *second = load_walk(0.5, (i & 4U) != 0);
        refine_result result =
            rebound(first, second, 1, (i & 1U) != 0, 8000000, (i & 2U) != 0 ? 2000000 : 0);
        CHECK(pitfall_wrong_starts(&result.map, walk_fails_at_even_odds) == 0, "case %zu", i);
        refine_result_free(&result);
        model_free(first);
        model_free(second);
    }
}

#define JOLTED(p)                                                                                  \
    "{'initial': {'x': [0, 1]}, 'controller': {'controls': {'u': 0}}, 'horizon': 1,"               \
    " 'noise': {'w': {'uniform': [0, 1]}, 'g': {'values': [0, 0.125, 0.25]}},"                     \
    " 'faults': [{'kind': 'distort', 'set': {'u': 0.5}, 'probability': " p "}],"                   \
    " 'next': {'x': 'x + w + g + u'}, 'final': 'x < 2'}"

static double jolt_fails(const double *start)
{
    return 0.5 * fmax(start[0] - 0.75, 0.0) + 0.5 * fmax(start[0] - 0.25, 0.0);
}

/* A walk with finer slices may end before it meets a fault, while the cell keeps older bounds. */
TEST(side_unroll, a_bound_rests_on_the_rates_even_if_the_latest_walk_does_not)
{
    model *first = pitfall_load(JOLTED("0.125"), NULL);
    model *second = pitfall_load(JOLTED("0.5"), NULL);
    for (uint64_t work = 500000; work < 20000000; work *= 2) {
        refine_result result = rebound(first, second, 1, true, work, 0);
        CHECK(pitfall_wrong_starts(&result.map, jolt_fails) == 0, "after work of %d", (int)work);
        refine_result_free(&result);
    }
    model_free(first);
    model_free(second);
}

#define ENDLESS(rest) "{'initial': {'x': [0, 1]}, 'horizon': 'inf', " rest "}"
#define JUMPING(p)                                                                                 \
    ENDLESS(PITFALL_ARGMAX("1") "'next': {'x': 'x / 2 + 4 * u'}, 'fail': 'x > 2',"                 \
                                " 'faults': [{'kind': 'replace', 'with': 'b', 'probability': " p   \
                                "}]")

TEST(side_partition, an_invariant_set_holds_at_every_step_and_for_the_present_rates)
{
    model *calm = pitfall_load(JUMPING("0"), NULL);
    model *risky = pitfall_load(JUMPING("0.5"), NULL);
    refine_result result = rebound(calm, calm, 0, true, 50000000, 0);
    CHECK(result.invariant.count > 0, "without faults, the bound is %g", result.tally.worst.hi);
    refine_result_free(&result);
    result = rebound(calm, risky, 0, true, 50000000, 0);
    CHECK(result.invariant.count == 0, "every run fails in the end");
    refine_result_free(&result);
    model_free(calm);
    model_free(risky);

    model *timed = pitfall_load(ENDLESS("'next': {'x': 'step == 1 ? 1 : x'}, 'reach': 'step > 3',"
                                        " 'fail': 'step == 1 && x > 0.5'"),
                                NULL);
    result = trial_run(timed, trial_options(0, 3000000));
    for (size_t i = 0; i < result.invariant.count; i++) {
        const interval side = result.invariant.boxes[i];
        CHECK(side.hi <= 0.5 || result.invariant.bounds[i].hi > 0.0,
              "[%g, %g] holds failing starts", side.lo, side.hi);
    }
    CHECK(fabs(result.tally.mean.hi - 0.5) < 0.01, "the mean is at most %g", result.tally.mean.hi);
    refine_result_free(&result);
    model_free(timed);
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
