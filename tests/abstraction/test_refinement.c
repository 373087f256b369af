/* Refinement, its limits, the search for the worst start and the reachable sets, on a walker whose
 * probability of failure is a binomial tail. */
#include <stdlib.h>
#include <string.h>

#include "abstraction/portfolio.h"
#include "abstraction/witness.h"
#include "analysis/flowpipe.h"
#include "support/test.h"
#include "system/load.h"

/* From x, a run fails once its slips exceed 5.3 - x. */
static model *load_walker(const char *setting)
{
    static const char text[] =
        "{\"constants\": {\"p\": 0.1}, \"initial\": {\"x\": [0, 4]},"
        " \"controller\": {\"action\": \"0\"}, \"next\": {\"x\": \"x + u\"},"
        " \"actions\": [{\"name\": \"stay\", \"set\": {\"u\": 0}},"
        "               {\"name\": \"slip\", \"set\": {\"u\": 1}}],"
        " \"faults\": [{\"kind\": \"replace\", \"with\": \"slip\", \"probability\": \"p\"}],"
        " \"fail\": \"x > 5.3\", \"horizon\": 10, \"threshold\": 0.1}";
    const model_overrides overrides = {.set = &setting, .set_count = 1};
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, text, NULL, &overrides, NULL) == SMALTO_OK);
    return loop;
}

static double truth(double p, double x)
{
    double tail = 0.0;
    double ways = 1.0;
    for (int slips = 0; slips <= 10; slips++) {
        tail += x + slips > 5.3 ? ways * pow(p, slips) * pow(1.0 - p, 10 - slips) : 0.0;
        ways = ways * (10 - slips) / (slips + 1);
    }
    return tail;
}

static bool holds(interval bounds, double value)
{
    return bounds.lo <= value * (1.0 + 1e-12) && value * (1.0 - 1e-12) <= bounds.hi;
}

static void check_result(const portfolio_result *result, double p)
{
    double mean = 0.3 * truth(p, 0.1) + 0.7 * truth(p, 4.0);
    for (int x = 1; x <= 3; x++) {
        mean += truth(p, x);
    }
    CHECK(holds(result->tally.mean, mean / 4.0), "p = %g: the mean is missed", p);
    CHECK(holds(result->tally.worst, truth(p, 4.0)), "p = %g: the worst case is missed", p);
    CHECK(truth(p, result->worst_state[0]) >= result->tally.worst.lo * (1.0 - 1e-12),
          "p = %g: the worst start does not attain the bound", p);
    for (size_t i = 0; i < result->map.count; i++) {
        const double x = interval_middle(result->map.boxes[i]);
        CHECK(holds(result->map.bounds[i], truth(p, x)), "p = %g: %g is missed", p, x);
    }
}

static const method *const ways[] = {NULL, &unroll_method, &partition_method};

TEST(refinement, each_aim_is_met_by_each_method)
{
    model *loop = load_walker("p=0.1");
    for (size_t i = 0; i < 12; i++) {
        const analysis_options options = {
            .method = ways[i % 3], .aim = (aim)(i / 3), .precision = 1e-4, .threads = 1, .work = 3};
        portfolio_result result;
        REQUIRE(portfolio_run(&result, loop, &options, NULL) == SMALTO_OK);
        const cell_tally *tally = &result.tally;
        const double measures[] = {
            tally->volume[VERDICT_UNDECIDED], tally->mean.hi - tally->mean.lo,
            tally->worst.hi - tally->worst.lo, result.judged != VERDICT_UNSAFE};
        CHECK(result.stopped == STOP_PRECISION && measures[i / 3] <= 1e-4, "case %zu: %s at %g", i,
              stop_reason_name(result.stopped), measures[i / 3]);
        check_result(&result, 0.1);
        portfolio_result_free(&result);
    }
    model_free(loop);
}

static bool always(void *context)
{
    return context == NULL;
}

TEST(refinement, each_limit_is_named_and_leaves_sound_bounds)
{
    model *loop = load_walker("p=0.1");
    const stop_token past = {.deadline = clock_now()};
    const stop_token cancelled = {.cancelled = always};
    const struct {
        analysis_options options;
        stop_reason reason;
    } limits[] = {
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .work = 1e-9}, STOP_WORK},
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .max_cells = 7}, STOP_CELLS},
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .cell_bytes = 1}, STOP_MEMORY},
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .stop = &past}, STOP_TIME},
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .stop = &cancelled}, STOP_INTERRUPT},
        {{.aim = AIM_GAP, .precision = 0.0, .threads = 1, .method = &unroll_method}, STOP_STALLED},
    };
    for (size_t i = 0; i < 6; i++) {
        portfolio_result result;
        REQUIRE(portfolio_run(&result, loop, &limits[i].options, NULL) == SMALTO_OK);
        CHECK(result.stopped == limits[i].reason, "%s instead of %s",
              stop_reason_name(result.stopped), stop_reason_name(limits[i].reason));
        CHECK(limits[i].options.max_cells == 0 || result.map.count <= 7, "%zu cells",
              result.map.count);
        check_result(&result, 0.1);
        portfolio_result_free(&result);
    }
    model_free(loop);
}

TEST(refinement, a_rebound_geometry_holds_for_the_new_rates)
{
    static const char *const settings[] = {"p=0", "p=0.3", "p=1", "p=0.01"};
    static const double rates[] = {0.0, 0.3, 1.0, 0.01};
    model *loops[4];
    for (size_t k = 0; k < 4; k++) {
        loops[k] = load_walker(settings[k]);
    }
    for (size_t i = 0; i < 6; i++) {
        const analysis_options options = {.method = ways[i % 3],
                                          .aim = AIM_GAP,
                                          .precision = 1e-3,
                                          .threads = 1,
                                          .rates_vary = i < 3};
        portfolio *session = NULL;
        REQUIRE(portfolio_open(&session, loops[0], &options, NULL) == SMALTO_OK);
        for (size_t k = 0; k < 8; k++) {
            if (k % 2 == 0) {
                REQUIRE(portfolio_rebind(session, loops[k / 2], NULL) == SMALTO_OK);
            } else {
                CHECK(portfolio_continue(session, 3000000000) == STOP_PRECISION, "case %zu, %zu", i,
                      k);
            }
            portfolio_result result;
            REQUIRE(portfolio_read(&result, session, true, NULL) == SMALTO_OK);
            check_result(&result, rates[k / 2]);
            portfolio_result_free(&result);
        }
        portfolio_close(session);
    }
    for (size_t k = 0; k < 4; k++) {
        model_free(loops[k]);
    }
}

/* With no extra moves the pole cannot fall in time, which says nothing about other rates. */
TEST(refinement, a_rate_of_zero_proves_nothing_after_rebinding)
{
    const model_overrides never = {.set = (const char *const[]){"p=0"}, .set_count = 1};
    model *calm = NULL;
    model *faulty = NULL;
    REQUIRE(model_load(&calm, "models/cartpole_tight.json", &never, NULL) == SMALTO_OK);
    REQUIRE(model_load(&faulty, "models/cartpole_tight.json", NULL, NULL) == SMALTO_OK);
    const analysis_options options = {.method = &unroll_method,
                                      .aim = AIM_VERDICT,
                                      .precision = 0.0,
                                      .threads = 1,
                                      .rates_vary = true};
    portfolio *session = NULL;
    REQUIRE(portfolio_open(&session, calm, &options, NULL) == SMALTO_OK);
    portfolio_continue(session, 0);
    REQUIRE(portfolio_rebind(session, faulty, NULL) == SMALTO_OK);
    portfolio_result result;
    REQUIRE(portfolio_read(&result, session, false, NULL) == SMALTO_OK);
    CHECK(holds(result.tally.worst, 0.275264), "worst case at most %g", result.tally.worst.hi);
    portfolio_result_free(&result);
    portfolio_close(session);
    model_free(calm);
    model_free(faulty);
}

/* Both sides of `sign` go on, as one branch without guards, which only a new walk can rule out. */
TEST(refinement, a_test_with_two_ways_of_going_on_converges)
{
    static const char text[] = "{\"horizon\": 0, \"initial\": {\"x\": [0, 1], \"y\": [-1, 1]},"
                               " \"next\": {\"x\": \"x\", \"y\": \"y\"},"
                               " \"fail\": \"y + 0.25 * sign(y - 0.1) <= -0.05\"}";
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, text, NULL, NULL, NULL) == SMALTO_OK);
    const analysis_options options = {
        .method = &unroll_method, .aim = AIM_GAP, .precision = 1e-6, .threads = 1, .work = 0.1};
    portfolio_result result;
    REQUIRE(portfolio_run(&result, loop, &options, NULL) == SMALTO_OK);
    CHECK(result.stopped == STOP_PRECISION && holds(result.tally.mean, 0.55), "[%g, %g]",
          result.tally.mean.lo, result.tally.mean.hi);
    portfolio_result_free(&result);
    model_free(loop);
}

/* Halving only the sides that one decision's border reads never settles this. */
TEST(refinement, a_verdict_does_not_get_stuck_on_a_border)
{
    const model_overrides rare = {.set = (const char *const[]){"p=0.03"}, .set_count = 1};
    model *loop = NULL;
    REQUIRE(model_load(&loop, "models/cartpole_marginal.json", &rare, NULL) == SMALTO_OK);
    const analysis_options options = {
        .method = &unroll_method, .aim = AIM_VERDICT, .precision = 0.0, .threads = 1, .work = 0.2};
    portfolio_result result;
    REQUIRE(portfolio_run(&result, loop, &options, NULL) == SMALTO_OK);
    CHECK(result.judged == VERDICT_SAFE, "stuck at %g", result.tally.worst.hi);
    portfolio_result_free(&result);
    model_free(loop);
}

TEST(witness, one_start_is_bounded_exactly_and_the_worst_is_found)
{
    model *loop = load_walker("p=0.1");
    witness *search = witness_new(loop, NULL);
    REQUIRE(search != NULL);
    const interval bounds = witness_bound(search, (const double[]){1.5}, 1000000000);
    CHECK(holds(bounds, truth(0.1, 1.5)) && bounds.hi - bounds.lo < 1e-14, "[%g, %g]", bounds.lo,
          bounds.hi);
    witness_explore(search, 100000000);
    CHECK(fabs(witness_lower(search) - truth(0.1, 4.0)) < 1e-12, "found %g", witness_lower(search));
    witness_bound(search, (const double[]){9.0}, 1000000000);
    CHECK(witness_start(search)[0] <= 4.0 && witness_lower(search) < 0.3, "left the initial box");
    witness_free(search);
    model_free(loop);
}

TEST(flowpipe, boxes_are_the_reachable_ranges)
{
    model *loop = load_walker("p=0.1");
    flowpipe sets;
    REQUIRE(flowpipe_compute(&sets, loop, &(cell_map){0}, 10000000000, SIZE_MAX, NULL, NULL) ==
            SMALTO_OK);
    CHECK(sets.steps == 11, "%zu steps", sets.steps);
    for (size_t step = 0; step < sets.steps; step++) {
        const interval box = sets.boxes[step];
        const double most = fmin(4.0 + (double)step, 5.3);
        CHECK(box.lo <= 0.0 && box.lo > -1e-9 && box.hi >= most && box.hi < most + 1e-9 &&
                  sets.omitted[step] == 0.0,
              "step %zu: [%g, %g], omitting %g", step, box.lo, box.hi, sets.omitted[step]);
    }
    flowpipe_free(&sets);
    REQUIRE(flowpipe_compute(&sets, loop, &(cell_map){0}, 1, SIZE_MAX, NULL, NULL) == SMALTO_OK);
    CHECK(sets.omitted[10] > 0.0, "runs that were not followed went unreported");
    flowpipe_free(&sets);
    model_free(loop);
}

/* A stored fork counts its branches in 16 bits. Only the last of the noise's values fails. */
TEST(refinement, no_value_of_the_longest_noise_is_lost)
{
    enum {
        COUNT = 65536
    };
    char *text = malloc(2 * COUNT + 200);
    REQUIRE(text != NULL);
    char *end = stpcpy(text, "{\"initial\": {\"x\": 0}, \"next\": {\"x\": \"w\"}, \"horizon\": 1,"
                             " \"fail\": \"x > 0.5\", \"noise\": {\"w\": {\"values\": [");
    for (int i = 1; i < COUNT; i++) {
        end = stpcpy(end, "0,");
    }
    stpcpy(end, "1]}}}");
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, text, NULL, NULL, NULL) == SMALTO_OK);
    free(text);
    for (size_t i = 1; i < 3; i++) {
        const analysis_options options = {
            .method = ways[i], .aim = AIM_GAP, .threads = 1, .work = 0.2};
        portfolio_result result;
        REQUIRE(portfolio_run(&result, loop, &options, NULL) == SMALTO_OK);
        const interval mean = result.tally.mean;
        CHECK(holds(mean, 1.0) && (ways[i] != &unroll_method || mean.lo > 0.999), "%s: [%g, %g]",
              ways[i]->name, mean.lo, mean.hi);
        portfolio_result_free(&result);
    }
    model_free(loop);
}
