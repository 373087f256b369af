/* What may be kept when the rates of the faults change. */
#include <math.h>

#include "abstraction/cellwise/job.h"
#include "abstraction/unroll/method.h"
#include "abstraction/unroll/walk.h"
#include "base/array.h"
#include "random_systems/pitfall.h"

/* Refines one model and solves the geometry again for the other. */
static portfolio_result rebound(const model *first, const model *second, size_t way,
                                bool rates_vary, uint64_t work, uint64_t more_work)
{
    analysis_options options = trial_options(way, 0);
    options.rates_vary = rates_vary;
    options.precision = 1e-3;
    portfolio *session = NULL;
    REQUIRE(portfolio_open(&session, first, &options, NULL) == SMALTO_OK);
    portfolio_continue(session, work);
    REQUIRE(portfolio_rebind(session, second, NULL) == SMALTO_OK);
    if (more_work > 0) {
        portfolio_continue(session, more_work);
    }
    portfolio_result result;
    REQUIRE(portfolio_read(&result, session, true, NULL) == SMALTO_OK);
    portfolio_close(session);
    return result;
}

#define FLIP(rate)                                                                                 \
    "{'controller': {'controls': {'u': 1}}, 'initial': {'x': 0}, 'horizon': 1,"                    \
    " 'noise': {'w': {'uniform': [-1, 1]}}, 'next': {'x': 'u * (w - 0.3)'}, 'final': 'x < 0.02',"  \
    " 'faults': [{'kind': 'distort', 'set': {'u': -1}, 'probability': " rate "}]}"

TEST(side_partition, a_rate_that_may_become_a_range_knows_the_noise)
{
    model *single = pitfall_load(FLIP("0.5"), NULL);
    model *range = pitfall_load(FLIP("[0, 1]"), NULL);
    double gap = 1.0;
    for (uint64_t work = 200000; work < 10000000; work += work / 2) {
        portfolio_result result = rebound(single, range, 0, true, work, 0);
        const interval mean = result.tally.mean;
        CHECK(interval_contains(mean, 0.98), "[%g, %g]", mean.lo, mean.hi);
        gap = mean.hi - mean.lo;
        portfolio_result_free(&result);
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
        portfolio_result result =
            rebound(first, second, 1, (i & 1U) != 0, 8000000, (i & 2U) != 0 ? 2000000 : 0);
        CHECK(pitfall_wrong_starts(&result.map, walk_fails_at_even_odds) == 0, "case %zu", i);
        portfolio_result_free(&result);
        model_free(first);
        model_free(second);
    }
}

#define EIGHT(text) text ", " text ", " text ", " text ", " text ", " text ", " text ", " text
#define BUSHY(p)                                                                                   \
    "{" PITFALL_ARGMAX("1") "'initial': {'x': 0}, 'next': {'x': 'x + 1'}, 'fail': 'x > 1.5',"      \
                            " 'noise': {'g': {'values': [" EIGHT(EIGHT(                            \
                                "0")) ", 1]}}, 'horizon': 1,"                                      \
                                      " 'faults': [{'kind': 'twice', 'probability': " p "}]}"

TEST(side_unroll, a_bound_from_the_lookahead_is_marked_as_resting_on_the_rates)
{
    /* The noise takes all of the allowance, so no branch gets as far as the fault. */
    model *loop = pitfall_load(BUSHY("0.125"), NULL);
    walker walking;
    REQUIRE(walker_init(&walking, loop, NULL, 0));
    REQUIRE(walk_cell(&walking, &(walk_request){.box = &(interval){0.0, 0.0}, .steps = 1}));
    const interval bounds = residual_bounds(&walking.builder);
    const unsigned marks = residual_marks(&walking.builder);
    CHECK(bounds.lo == 0.0 && bounds.hi == 0.125 && (marks & MARK_RATED) != 0,
          "[%g, %g] with the marks %u", bounds.lo, bounds.hi, marks);
    walker_free(&walking);
    model_free(loop);
}

#define JOLTED(p)                                                                                  \
    "{'initial': {'x': 0}, 'controller': {'controls': {'u': 0}}, 'horizon': 1,"                    \
    " 'noise': {'w': {'uniform': [0, 1]}}, 'next': {'x': 'w + u'}, 'final': 'x < 1.5',"            \
    " 'faults': [{'kind': 'distort', 'set': {'u': 1}, 'probability': " p "}]}"

TEST(side_unroll, a_bound_rests_on_the_rates_even_if_the_latest_walk_does_not)
{
    model *first = pitfall_load(JOLTED("0.125"), NULL);
    model *second = pitfall_load(JOLTED("0.5"), NULL);
    const analysis_options settings = {.aim = AIM_GAP, .threads = 1};
    cell_terms terms = {.loop = first, .options = &settings, .most_effort = CELL_MOST_EFFORT};
    const cell_thread thread = {&unroll_client, unroll_client.open(first, NULL, NULL),
                                &(cell_counts){0}};
    REQUIRE(thread.workspace != NULL);
    start_cell cells[2] = {cell_unknown()};
    interval box = {0.0, 0.0};
    /* With the most slices, the allowance is gone before a branch meets the fault. */
    for (uint8_t detail = 0; detail <= 12; detail += 12) {
        cells->task = TASK_BOUND;
        cells->detail = detail;
        cell_improve(cells, &thread, &terms, &box);
    }
    CHECK(cells->bounds.hi < 0.25, "the first walk left %g", cells->bounds.hi);
    terms.loop = second;
    terms.epoch++;
    cell_rebind(cells, &thread, &terms, &box);
    CHECK(interval_contains(cells->bounds, 0.25), "[%g, %g]", cells->bounds.lo, cells->bounds.hi);
    unroll_client.close(thread.workspace);
    model_free(first);
    model_free(second);
}

/* If the coin is 0, action a fails without the fault and b with it. If not, x alone decides. */
#define EVEN(p)                                                                                    \
    "{" PITFALL_ARGMAX("2 * c + sin(7 * x)") "'initial': {'x': [0, 6]}, 'horizon': 1,"             \
                                             " 'noise': {'c': {'values': [0, 1], "                 \
                                             "'probabilities': [0.5, 0.5]}}, 'final': 'x < 0.3',"  \
                                             " 'faults': [{'kind': 'distort', 'set': {'u': '1 - "  \
                                             "u'}, 'probability': " p "}],"                        \
                                             " 'next': {'x': 'c < 0.5 ? 1 - u : sin(20 * x)'}}"

static double uneven_fails(const double *start)
{
    return (sin(7.0 * start[0]) > 0.0 ? 0.375 : 0.125) + 0.5 * (sin(20.0 * start[0]) >= 0.3);
}

TEST(side_unroll, actions_that_are_equally_bad_at_one_rate_keep_their_guards)
{
    model *first = pitfall_load(EVEN("0.5"), NULL);
    model *second = pitfall_load(EVEN("0.25"), NULL);
    const analysis_options settings = {.aim = AIM_GAP, .threads = 1, .rates_vary = true};
    cell_terms terms = {.loop = first, .options = &settings, .most_data = SIZE_MAX};
    const cell_thread thread = {&unroll_client, unroll_client.open(first, NULL, NULL),
                                &(cell_counts){0}};
    REQUIRE(thread.workspace != NULL);
    start_cell cells[2] = {cell_unknown()};
    /* The second walk copies what the first has settled. */
    for (int turn = 0; turn < 2; turn++) {
        cells->task = TASK_BOUND;
        cell_improve(cells, &thread, &terms, &(interval){0.4, 0.5});
    }
    terms = (cell_terms){.loop = second, .options = &settings, .epoch = 1};
    for (int i = 0; i <= 20; i++) {
        const double x = 0.4 + i / 200.0;
        start_cell part = *cells;
        cell_data_share(part.data);
        cell_rebind(&part, &thread, &terms, &(interval){x, x});
        CHECK(interval_contains(part.bounds, uneven_fails(&x)) && part.bounds.hi < 1.0,
              "[%g, %g] at %g", part.bounds.lo, part.bounds.hi, x);
        cell_data_release(part.data);
    }
    cell_data_release(cells->data);
    unroll_client.close(thread.workspace);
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
    portfolio_result result = rebound(calm, calm, 0, true, 50000000, 0);
    CHECK(result.invariant.count > 0, "without faults, the bound is %g", result.tally.worst.hi);
    portfolio_result_free(&result);
    result = rebound(calm, risky, 0, true, 50000000, 0);
    CHECK(result.invariant.count == 0, "every run fails in the end");
    portfolio_result_free(&result);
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
    portfolio_result_free(&result);
    model_free(timed);
}
