/* What `tolerance` and `shield` conclude from bounds. */
#include <math.h>

#include "analysis/avoidable.h"
#include "analysis/tolerance_prober.h"
#include "analysis/tolerance_range.h"
#include "base/array.h"
#include "random_systems/pitfall.h"
#include "system/choices.h"

#define VARIED                                                                                     \
    "{'constants': {'c': 0.5}, 'initial': {'x': 0}, 'next': {'x': 'c'}, 'fail': 'x > 9', "         \
    "'horizon': 1}"

static bool holds_value(const model *loop, const tolerance_range *range, interval values,
                        long double value)
{
    model *loaded = NULL;
    REQUIRE(tolerance_load(&loaded, loop, range, values, NULL) == SMALTO_OK);
    const interval found = model_find_constant(loaded, "c")->value;
    model_free(loaded);
    return found.lo <= value && value <= found.hi;
}

TEST(side_tolerance, a_range_holds_its_true_ends)
{
    static const struct {
        const char *text;
        long double from, to;
    } cases[] = {
        {"c=0:1", 0.0L, 1.0L},
        /* The shortest decimals near these ends lie inside the range. */
        {"c=0.5 - 1e-7 + " PITFALL_VAGUE_ZERO ":2 + 1e-7 + " PITFALL_VAGUE_ZERO, 0.5L - 1e-7L,
         2.0L + 1e-7L},
    };
    model *loop = pitfall_load(VARIED, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tolerance_range range;
        REQUIRE(tolerance_read_range(&range, loop, cases[i].text, NULL) == SMALTO_OK);
        const interval whole = {range.from, range.to};
        CHECK(holds_value(loop, &range, whole, cases[i].from) &&
                  holds_value(loop, &range, whole, cases[i].to) &&
                  holds_value(loop, &range, interval_point(range.from), cases[i].from),
              "%s", cases[i].text);
        /* The double 0.8 is above its decimal, and 0.85 below. */
        const interval part = {0.8, 0.85};
        CHECK(holds_value(loop, &range, part, 0.8L) && holds_value(loop, &range, part, 0.85L),
              "inside %s", cases[i].text);
    }
    model_free(loop);
}

TEST(side_tolerance, the_shares_of_a_range_are_not_those_of_its_values)
{
    /* At c = 1 no start is unsafe, though half of the box of the whole range is. */
    model *loop =
        pitfall_load("{'constants': {'c': 1}, 'initial': {'x': [0, 'c']}, 'next': {'x': 'x'},"
                     " 'fail': 'x > 1.5', 'horizon': 1}",
                     NULL);
    tolerance_options options = {.values = 1, .verify = {.threads = 1, .precision = 0.01}};
    REQUIRE(tolerance_read_range(&options.range, loop, "c=1:3", NULL) == SMALTO_OK);
    tolerance_point point = tolerance_unknown(1.0);
    double state = 0.0;
    tolerance_finding finding = {
        .loop = loop, .curve = &point, .safe_up_to = NAN, .unsafe_at = NAN, .unsafe_state = &state};
    prober probes;
    prober_init(&probes, &options, &finding, 0);
    probes.view.last_work = INFINITY;
    const probe_request request = {
        .values = {1.0, 3.0}, .aim = AIM_GAP, .given = {0.003, INFINITY}};
    probe_result result;
    REQUIRE(probe_run(&result, &probes, request, NULL) == SMALTO_OK);
    CHECK(result.tally.volume[VERDICT_UNSAFE] > 0.4 && point.tally.volume[VERDICT_UNSAFE] == 0.0,
          "%g of the range, %g of its start", result.tally.volume[VERDICT_UNSAFE],
          point.tally.volume[VERDICT_UNSAFE]);
    prober_free(&probes);
    model_free(loop);
}

TEST(side_shield, only_true_starts_are_avoidable)
{
    model *loop =
        pitfall_load("{'initial': {'x': ['" PITFALL_VAGUE_ZERO "', 1]}, 'next': {'x': 'x'},"
                     " 'fail': 'x > 2', 'horizon': 1}",
                     NULL);
    const double lowest = loop->variables[0].low.lo;
    REQUIRE(lowest < 0.0);
    interval boxes[] = {{lowest, lowest / 2}, {lowest / 2, 0.5}, {0.5, 1.0}};
    interval risks[] = {{1, 1}, {0, 0}, {1, 1}};
    interval safe[3] = {{0, 0}};
    best_start starts[3] = {{0}};
    const best_result best = {.map = {.sides = 1, .count = 3, .boxes = boxes, .bounds = safe},
                              .starts = starts};
    const cell_map before = {.sides = 1, .count = 3, .boxes = boxes, .bounds = risks};
    avoidable_set found;
    REQUIRE(avoidable_find(&found, loop, &before, &best, NULL) == SMALTO_OK);
    CHECK(found.map.count == 1 && avoidable_box(&found, 0)->lo == 0.5, "%zu boxes",
          found.map.count);
    avoidable_free(&found);
    model_free(loop);
}

static bool always(void *context)
{
    (void)context;
    return true;
}

TEST(side_shield, no_first_action_is_proved_by_values_of_too_few_steps)
{
    /* The policy's a starts a drift that fails twenty steps later, and b is safe. */
    model *loop = pitfall_load(
        "{" PITFALL_ARGMAX("1") "'initial': {'n': 0}, 'integers': ['n'], 'horizon': 30,"
                                " 'next': {'n': 'n > 0 ? n + 1 : 1 - u'}, 'fail': 'n > 20'}",
        NULL);
    const analysis_options options = trial_options(0, 20000000);
    for (int hurried = 0; hurried < 2; hurried++) {
        const stop_token grace = {.cancelled = hurried ? always : NULL};
        best_result best;
        REQUIRE(best_run(&best, loop, &options, &grace, NULL) == SMALTO_OK && best.map.count == 1);
        const unsigned action = best.starts[0].action;
        CHECK(action == 1 || (hurried && action == BEST_NO_ACTION), "it begins with %u", action);
        best_result_free(&best);
    }
    model_free(loop);
}

#define DIGIT "{'values': [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}"

TEST(side_shield, a_policy_with_too_many_forks_may_choose_anything)
{
    /* It picks b only in the last of 10,000 cases. */
    model *loop = pitfall_load(
        "{" PITFALL_ARGMAX("35.5 - c - d - e - f") "'initial': {'x': 0}, 'horizon': 1,"
                                                   " 'noise': {'c': " DIGIT ", 'd': " DIGIT
                                                   ", 'e': " DIGIT ", 'f': " DIGIT "},"
                                                   " 'next': {'x': 'u'}, 'fail': 'x > 0.5'}",
        NULL);
    stepper *system = stepper_new(loop, &(step_options){0});
    REQUIRE(system != NULL);
    CHECK(step_choices(system, &(interval){0.0, 0.0}, 0) == action_set_all(loop), "b was lost");
    stepper_free(system);
    model_free(loop);
}
