/* A shield analysis against dynamic programming over every run of small plants. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"
#include "report/shield.h"
#include "shield/plants.h"

enum {
    GRID = 2000
};

TEST(shield_analysis, every_claim_holds_however_early_it_stops)
{
    test_random random = {3};
    static const double works[] = {1e-6, 0.01, 0.03, 0.5};
    for (size_t trial = 0; trial < COUNT_OF(works) * PLANTS; trial++) {
        plant_check_claims(&plants[trial % PLANTS], works[trial / PLANTS], &random);
    }
}

typedef struct {
    double best, avoidable, overridden, wrong;
} shares;

/* `wrong` is the share where, at some step, another action is better than the policy's. */
static shares survey_grid(const plant *rules, const model *shielded)
{
    const controller bare = {rules, false, NULL};
    const controller best = {rules, true, NULL};
    shares sum = {0};
    for (size_t i = 0; i < GRID; i++) {
        situation start = start_at(-1 + (2 * (double)i + 1) / GRID);
        const double least = plant_risk(&best, start);
        sum.best += least / GRID;
        sum.avoidable +=
            (double)(plant_risk(&bare, start) > THRESHOLD && least <= THRESHOLD) / GRID;
        const size_t steps = rules->drift > 0 ? 1 : HORIZON;
        bool overridden = false;
        bool wrong = false;
        for (; start.step < steps; start.step++) {
            const size_t chosen = plant_action(&bare, start);
            overridden |= plant_action(&(controller){rules, false, shielded}, start) != chosen;
            wrong |= plant_action_risk(&best, start, chosen) > plant_risk(&best, start);
        }
        sum.overridden += (double)overridden / GRID;
        sum.wrong += (double)wrong / GRID;
    }
    return sum;
}

TEST(shield_analysis, the_shield_nears_the_best_and_overrides_only_where_it_pays)
{
    for (size_t i = 0; i < COUNT_OF(plants); i++) {
        model *loop = toy_load(plants[i].members, NULL);
        shield_result result;
        plant_analyse(&result, loop, 1, 1);
        const shares truth = survey_grid(&plants[i], result.shielded);
        const interval best = result.best.tally.mean;
        const double before = result.before.found.tally.mean.lo;
        const double after = result.after.found.tally.mean.hi;
        CHECK(best.hi - best.lo <= 0.001 && fabs(best.hi - truth.best) < 0.003,
              "plant %zu: the best is %g to %g, not %g", i, best.lo, best.hi, truth.best);
        CHECK(before > truth.best + 0.1 && after - truth.best < 0.1 * (before - truth.best),
              "plant %zu: from %g to %g, and the best is %g", i, before, after, truth.best);
        CHECK(truth.avoidable > 0.05 && fabs(result.avoidable.share - truth.avoidable) < 0.005 &&
                  result.avoidable.listed_count > 0,
              "plant %zu: %g of %g is avoidable", i, result.avoidable.share, truth.avoidable);
        CHECK(truth.overridden <= result.best.touched + 0.003 &&
                  result.best.touched < truth.wrong + 0.03,
              "plant %zu: it overrides %g and claims %g; %g is wrong", i, truth.overridden,
              result.best.touched, truth.wrong);
        const shield *table = result.shielded->shield;
        CHECK(table->count < 150 && (table->input_count > 1) == (plants[i].hold > 0) &&
                  (table->timed || !plants[i].has_goal),
              "plant %zu: %zu regions, %zu inputs", i, table->count, table->input_count);
        shield_result_free(&result);
        model_free(loop);
    }
}

TEST(shield_analysis, starts_on_the_border_of_a_region_count_as_touched)
{
    model *loop =
        toy_load("'initial': {'x': [-1, 1], 'v': 0}, 'horizon': 3, 'threshold': 0.3, "
                 "'actions': [{'name': 'a', 'set': {'u': -1}}, {'name': 'b', 'set': {'u': 1}}], "
                 "'next': {'x': 'x + u / 4 + v', 'v': 'v + u / 8'}, 'fail': 'abs(x) > 1.25', "
                 "'controller': {'action': 'x > 0.5 ? 1 : 0'}, 'faults': [{'kind': 'distort', "
                 "'set': {'u': '(u + action) / 2'}, 'probability': [0.1, 0.3]}]",
                 NULL);
    size_t touching = 0;
    for (int power = 0; power < 8; power++) {
        shield_result result;
        plant_analyse(&result, loop, ldexp(0.002, power), 1);
        const shield *table = result.shielded->shield;
        double share = 0;
        for (size_t i = 0; i < GRID; i++) {
            const double state[] = {-1 + (2 * (double)i + 1) / GRID, 0};
            const size_t chosen = state[0] > 0.5;
            bool overridden = false;
            for (size_t step = 0; step < loop->horizon; step++) {
                overridden |=
                    shield_apply(table, shield_find(table, state, step), chosen) != chosen;
            }
            share += (double)overridden / GRID;
        }
        CHECK(share <= result.best.touched + 0.003 && result.best.touched < share + 0.4,
              "run %d overrides %g and claims %g", power, share, result.best.touched);
        touching += share > 0;
        shield_result_free(&result);
    }
    CU_ASSERT(touching > 0);
    model_free(loop);
}

TEST(shield_analysis, the_thread_count_changes_nothing)
{
    model *loop = NULL;
    REQUIRE(model_load(&loop, "models/pendulum.json", &(model_overrides){.horizon = "20"}, NULL) ==
            SMALTO_OK);
    shield_result results[2];
    plant_analyse(&results[0], loop, 0.5, 1);
    plant_analyse(&results[1], loop, 0.5, 3);
    CU_ASSERT(results[0].shielded->shield->count > 0 && !results[0].shielded->shield->timed);
    CU_ASSERT_STRING_EQUAL(results[0].file.bytes, results[1].file.bytes);
    CU_ASSERT(results[0].avoidable.share == results[1].avoidable.share &&
              results[0].after.found.tally.mean.hi == results[1].after.found.tally.mean.hi);
    shield_result_free(&results[0]);
    shield_result_free(&results[1]);
    model_free(loop);
}

TEST(shield_analysis, the_summary_claims_only_what_the_bounds_prove)
{
    static const struct {
        interval mean;
        double safe;
        const char *claim;
    } cases[] = {{{0.1, 0.29}, 0.1, "is proved to lower"},
                 {{0.41, 0.5}, 0.9, "RAISES"},
                 {{0.1, 0.3}, 0.61, "raise the share"},
                 {{0.1, 0.3}, 0.6, "is not proved"}};
    model *loop = toy_load(plants[0].members, NULL);
    shield_result result;
    plant_analyse(&result, loop, 0.03, 1);
    result.before.found.tally.mean = (interval){0.3, 0.4};
    result.before.found.tally.volume[VERDICT_UNSAFE] = 0.4;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        result.after.found.tally.mean = cases[i].mean;
        result.after.found.tally.volume[VERDICT_SAFE] = cases[i].safe;
        const phrase advice = shield_advice(&result);
        CHECK(strstr(advice.text, cases[i].claim) != NULL, "%s", advice.text);
    }
    shield_result_free(&result);
    model_free(loop);
}

static bool in_second_stage(void *context)
{
    return *(const shield_stage *)context == SHIELD_BEST;
}

TEST(shield_analysis, an_early_interrupt_leaves_bounds_and_no_shield)
{
    model *loop = toy_load(plants[0].members, NULL);
    shield_stage stage = SHIELD_BEFORE;
    const stop_token stop = {.cancelled = in_second_stage, .context = &stage};
    const shield_options options = {{.threads = 1, .stop = &stop}, "shield.json", &stage};
    shield_result result;
    REQUIRE(shield_run(&result, loop, &options, NULL) == SMALTO_OK);
    CU_ASSERT(result.before.found.judged == VERDICT_UNSAFE && result.shielded == NULL &&
              result.best.stopped == STOP_INTERRUPT && result.avoidable.share == 0);
    const char *earlier = test_write("shield.json", "earlier");
    output *group = NULL;
    REQUIRE(output_begin(&group, test_path(""), NULL) == SMALTO_OK);
    REQUIRE(shield_save(group, &result, NULL, NULL) == SMALTO_OK);
    REQUIRE(output_commit(group, NULL) == SMALTO_OK);
    CU_ASSERT_STRING_EQUAL(test_read(earlier), "earlier");
    CU_ASSERT(strstr(test_read(test_path("summary.json")), "\"after\": null") != NULL);
    shield_result_free(&result);
    model_free(loop);
}
