/* A shield analysis against dynamic programming over every run of small plants. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"
#include "report/shield.h"

enum {
    HORIZON = 4,
    GRID = 2000
};

static const double THRESHOLD = 0.1, PUSH[] = {0, 0.43, -0.43};

/* An unstable point, x' = 1.37 x + push + gust. The policy pushes the wrong way on (0.2, 0.7). */
#define PLANT                                                                                      \
    "'initial': {'x': [-1, 1]}, 'horizon': 4, 'threshold': 0.1, 'fail': 'abs(x) > 1.21', "         \
    "'controller': {'action': 'x > 0.7 ? 2 : 1'}, 'next': {'x': '1.37 * x + 0.43 * u + w'}, "
#define CALM "'constants': {'w': 0}, "

typedef struct {
    const char *members;
    double twice, hold, persist, gust, drift;
    bool has_goal; /* `final` asks for x > 0.6. */
} plant;

static const plant plants[] = {
    {PLANT CALM "'faults': [{'kind': 'twice', 'probability': 0.2}]", .twice = 0.2},
    {PLANT CALM
     "'faults': [{'kind': 'hold', 'first': 'stay', 'probability': 0.15, 'persist': 0.6}]",
     .hold = 0.15, .persist = 0.6},
    {PLANT "'noise': {'w': {'values': [-0.07, 0.07]}}, 'faults': [{'kind': 'twice', 'probability': "
           "0.05}]",
     .twice = 0.05, .gust = 0.07},
    {PLANT CALM "'final': 'x > 0.6', 'faults': [{'kind': 'twice', 'probability': 0.05}]",
     .twice = 0.05, .has_goal = true},
    {PLANT "'let': {'w': '0.06 * step'}, 'faults': [{'kind': 'twice', 'probability': 0.05}]",
     .twice = 0.05, .drift = 0.06}};

typedef struct {
    const plant *rules;
    bool is_best;
    const model *shielded; /* May be NULL. */
} controller;

typedef struct {
    double x;
    size_t step;
    int held;
    bool burst;
} situation;

/* Reads the table by a plain scan. */
static size_t action_of(const controller *who, situation now)
{
    const size_t chosen = now.x > 0.7 ? 2 : 1;
    const double control[] = {0, 0, 1, -1};
    const double state[] = {now.x, now.held, control[now.held + 1], now.burst};
    const shield *table = who->shielded != NULL ? who->shielded->shield : NULL;
    for (size_t region = 0; table != NULL && region < table->count; region++) {
        const interval *box = shield_box(table, region);
        bool inside = interval_contains(box[table->input_count], (double)now.step);
        for (size_t i = 0; i < table->input_count; i++) {
            inside = inside && interval_contains(box[i], state[table->inputs[i]]);
        }
        if (inside) {
            return (table->rules[region].allowed >> chosen & 1) != 0
                       ? chosen
                       : table->rules[region].fallback;
        }
    }
    return chosen;
}

static double risk(const controller *who, situation now);

static double risk_of_moves(const controller *who, situation next, int moves, double gust)
{
    for (int i = 0; i < moves; i++) {
        next.x = 1.37 * next.x + PUSH[next.held] + gust;
        if (fabs(next.x) > 1.21) {
            return 1;
        }
    }
    return risk(who, next);
}

static double risk_of_action(const controller *who, situation now, size_t action)
{
    const plant *rules = who->rules;
    const double hold = now.burst ? rules->persist : rules->hold;
    const situation moved = {now.x, now.step + 1, (int)action, false};
    const situation stuck = {now.x, now.step + 1, now.held < 0 ? 0 : now.held, true};
    double worst = 0;
    for (int sign = rules->gust > 0 ? -1 : 1; sign <= 1; sign += 2) {
        const double gust = sign * rules->gust + rules->drift * (double)now.step;
        const double faulty = hold > 0 ? hold * risk_of_moves(who, stuck, 1, gust)
                                       : rules->twice * risk_of_moves(who, moved, 2, gust);
        worst =
            fmax(worst, faulty + (1 - hold - rules->twice) * risk_of_moves(who, moved, 1, gust));
    }
    return worst;
}

static double risk(const controller *who, situation now)
{
    if (now.step == HORIZON) {
        return who->rules->has_goal && now.x <= 0.6;
    }
    if (!who->is_best) {
        return risk_of_action(who, now, action_of(who, now));
    }
    double least = 1;
    for (size_t action = 0; action < 3 && least > 0; action++) {
        least = fmin(least, risk_of_action(who, now, action));
    }
    return least;
}

static situation start_at(double x)
{
    return (situation){x, 0, -1, false};
}

static double start_in(test_random *random, const cell_map *map, size_t cell)
{
    return test_uniform(random, map->boxes[cell].lo, map->boxes[cell].hi);
}

static void check_map(const controller *who, const cell_map *map, test_random *random)
{
    for (size_t cell = 0; cell < map->count; cell += 1 + map->count / 300) {
        const double x = start_in(random, map, cell);
        const double truth = risk(who, start_at(x));
        CHECK(map->bounds[cell].lo - 1e-12 <= truth && truth <= map->bounds[cell].hi + 1e-12,
              "%g at %.17g is outside [%g, %g]", truth, x, map->bounds[cell].lo,
              map->bounds[cell].hi);
    }
}

static void check_avoidable(const plant *rules, const shield_result *result, test_random *random)
{
    const controller bare = {rules, false, NULL};
    const controller best = {rules, true, NULL};
    const avoidable_set *found = &result->avoidable;
    for (size_t box = 0; box < found->map.count; box += 1 + found->map.count / 300) {
        const situation start = start_at(start_in(random, &found->map, box));
        const best_start *first = &result->best.starts[found->sources[box]];
        CHECK(risk(&bare, start) > THRESHOLD && risk(&best, start) <= THRESHOLD, "at %g", start.x);
        CHECK(first->action == BEST_NO_ACTION ||
                  risk_of_action(&best, start, first->action) <= THRESHOLD,
              "action %d is not safe at %g", first->action, start.x);
        CU_ASSERT(first->policy == BEST_NO_ACTION || first->policy == action_of(&bare, start));
    }
    for (size_t i = 0; i < found->listed_count; i++) {
        const shield_example *example = &result->examples[i];
        CU_ASSERT(interval_contains(*avoidable_box(found, example->box), example->state[0]));
        CU_ASSERT(i == 0 || found->map.bounds[example->box].lo <=
                                1.002 * found->map.bounds[example[-1].box].lo);
    }
}

static void analyse(shield_result *result, const model *loop, double work, int threads)
{
    const shield_options options = {
        .verify = {.aim = AIM_GAP, .then_map = true, .work = work, .threads = threads},
        .path = "shield.json"};
    smalto_error error = {0};
    REQUIRE(CHECK(shield_run(result, loop, &options, &error) == SMALTO_OK, "%s", error.message));
}

TEST(shield_analysis, every_claim_holds_however_early_it_stops)
{
    test_random random = {3};
    static const double works[] = {1e-6, 0.01, 0.03, 0.5};
    for (size_t trial = 0; trial < COUNT_OF(works) * COUNT_OF(plants); trial++) {
        const plant *rules = &plants[trial % COUNT_OF(plants)];
        model *loop = toy_load(rules->members, NULL);
        shield_result result;
        analyse(&result, loop, works[trial / COUNT_OF(plants)], 1);
        check_map(&(controller){rules, false, NULL}, &result.before.found.map, &random);
        check_map(&(controller){rules, true, NULL}, &result.best.map, &random);
        check_map(&(controller){rules, false, result.shielded}, &result.after.found.map, &random);
        check_avoidable(rules, &result, &random);
        shield_result_free(&result);
        model_free(loop);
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
        const double least = risk(&best, start);
        sum.best += least / GRID;
        sum.avoidable += (double)(risk(&bare, start) > THRESHOLD && least <= THRESHOLD) / GRID;
        const size_t steps = rules->drift > 0 ? 1 : HORIZON;
        bool overridden = false;
        bool wrong = false;
        for (; start.step < steps; start.step++) {
            const size_t chosen = action_of(&bare, start);
            overridden |= action_of(&(controller){rules, false, shielded}, start) != chosen;
            wrong |= risk_of_action(&best, start, chosen) > risk(&best, start);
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
        analyse(&result, loop, 1, 1);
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
        analyse(&result, loop, ldexp(0.002, power), 1);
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
    analyse(&results[0], loop, 0.5, 1);
    analyse(&results[1], loop, 0.5, 3);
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
    analyse(&result, loop, 0.03, 1);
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
