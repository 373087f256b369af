/* What the loader makes of good model files. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"

#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

static double constant(const model *loop, const char *name)
{
    const model_constant *found = model_find_constant(loop, name);
    REQUIRE(found != NULL);
    return interval_middle(found->value);
}

TEST(load, encloses_decimals_and_expressions)
{
    model *loop = toy_load("'initial': {'x': ['-pi/4', 0.1]}, 'threshold': '1/4', "
                           "'domain': {'x': [-0.1, 3]}, 'horizon': '2 * n', "
                           "'constants': {'n': '0.3 / 0.1', 'half': 'horizon / 4'}",
                           NULL);
    const model_variable *x = &loop->variables[0];
    /* The double nearest to 0.1 is above it, and the one nearest to pi is below it. */
    CU_ASSERT(x->high.lo < 0.1 && x->high.hi >= 0.1 && x->high.hi - x->high.lo < 1e-16);
    CU_ASSERT(x->low.lo < -M_PI_4 && x->low.hi >= -M_PI_4 && x->low.hi - x->low.lo < 1e-15);
    CU_ASSERT(x->domain.lo <= -0.1 && x->domain.lo > -0.11 && x->domain.hi == 3.0);
    CU_ASSERT(run_start_range(x).hi < 0.1);
    CU_ASSERT(loop->threshold.lo == 0.25 && loop->threshold.hi == 0.25);
    CU_ASSERT(loop->horizon == 6 && constant(loop, "half") == 1.5);
    CU_ASSERT(loop->reads_horizon && !loop->timed && !loop->endless);
    CU_ASSERT_STRING_EQUAL(loop->name, "sketch");
    model_free(loop);
}

TEST(load, encloses_every_digit_quoted_or_not)
{
    /* Each start is above its limit, by less than a double can tell. */
    static const char *const pairs[][2] = {
        {"1.00000000000000000001", "1"},          {"-0.99999999999999999999", "-1"},
        {"9007199254740993", "9007199254740992"}, {"1e-400", "0"},
        {"0.5", "0.49999999999999999999"},        {"0.10000000000000001", "0.1"}};
    static const char *const quotes[] = {"", "'"};
    for (size_t i = 0; i < 3 * COUNT_OF(pairs); i++) {
        const char *const *numbers = pairs[i / 3];
        const char *quote = quotes[i % 3 == 1];
        char members[256];
        char setting[64];
        (void)snprintf(members, sizeof members,
                       "'constants': {'a': %s%s%s, 'b': %s%s%s}, 'initial': {'x': 'a'}, "
                       "'fail': 'a > b && x > b'",
                       quote, i % 3 == 2 ? "-7" : numbers[0], quote, quote, numbers[1], quote);
        (void)snprintf(setting, sizeof setting, "a=%s", numbers[0]);
        model *loop =
            toy_load(members, &(model_overrides){.set = TEXTS(setting), .set_count = i % 3 == 2});
        CHECK(toy_bounds(loop).hi == 1.0, "%s", members);
        model_free(loop);
    }
    model *loop = toy_load("'threshold': 0.49999999999999999999", NULL);
    CU_ASSERT(loop->threshold.lo < 0.5 && loop->threshold.hi - loop->threshold.lo < 1e-15);
    model_free(loop);
}

TEST(load, takes_null_as_absent_and_keywords_in_any_case)
{
    model *loop = toy_load(
        "'format': null, 'name': null, 'description': null, '$schema': null, 'constants': null, "
        "'integers': null, 'domain': {'x': null}, 'shield': null, 'let': null, 'ode': null, "
        "'period': null, 'reach': null, 'final': null, 'threshold': None, 'horizon': 'INF', "
        "'controller': {" TOY_NETWORK ", 'select': 'ArgMax', 'action': null, 'controls': null, "
        "'regions': null, 'grid': null, 'output_error': null, 'scaling': null, 'output': null, "
        "'arithmetic': 'REAL'}, " TOY_TWO_ACTIONS ", "
        "'noise': {'w': {'range': [0, 1], 'normal': null, 'values': null, 'probabilities': null}}, "
        "'faults': [{'kind': 'Replace', 'with': 'Random', 'probability': 0.1, 'name': null, "
        "'when': null, 'persist': null, 'group': null, 'set': null, 'first': null}, "
        "{'kind': 'DISTORT', 'set': {'u': null}, 'probability': 0.1}]",
        NULL);
    CU_ASSERT(loop->controller.select == SELECT_ARGMAX && loop->endless && loop->ode == NULL);
    CU_ASSERT(loop->faults[0].random && !loop->faults[0].persists && loop->variable_count == 1);
    CU_ASSERT(noise_is_worst_case(loop->noises) && !noise_is_finite(loop->noises) &&
              loop->threshold.hi == 0.0);
    CU_ASSERT(tape_reads(loop->faults[1].effect, loop->slots.action + 1));
    model_free(loop);
}

TEST(load, applies_overrides_and_reloads)
{
    const model_overrides first = {.horizon = "n + 1",
                                   .set = TEXTS("a=5", " a = 2 * n"),
                                   .set_count = 2,
                                   .initial = TEXTS("x=n > 0 ? -1 : 0:a"),
                                   .initial_count = 1};
    model *loop = toy_load("'constants': {'a': 1, 'b': 'a + 1', 'n': 3}, 'controller': "
                           "{" TOY_NETWORK ", 'action': 0}",
                           &first);
    CU_ASSERT(constant(loop, "b") == 7.0 && loop->horizon == 4);
    CU_ASSERT(loop->variables[0].low.lo == -1.0 && loop->variables[0].high.lo == 6.0);
    REQUIRE(remove(test_path("net.nnet")) == 0 && remove(test_path("sketch.json")) == 0);

    const model_overrides second = {
        .horizon = "inf", .ranges = &(model_range){"n", {1.0, 2.0}}, .range_count = 1};
    model *again = NULL;
    REQUIRE(model_reload(&again, loop, &second, NULL) == SMALTO_OK);
    const interval b = model_find_constant(again, "b")->value;
    CU_ASSERT(b.lo == 3.0 && b.hi == 5.0 && again->endless);
    CU_ASSERT(again->controller.networks[0] == loop->controller.networks[0]);
    CU_ASSERT_STRING_EQUAL(again->hash, loop->hash);
    model_free(again);
    CU_ASSERT(policy_input_count(loop->controller.networks[0]) == 2);
    model_free(loop);
}

TEST(load, finds_networks_elsewhere)
{
    const char *members =
        "'controller': {'network': 'far/net.nnet', 'inputs': [0, 0], 'action': 0}";
    const model_overrides ways[] = {{.network = test_path("net.nnet")},
                                    {.network_dir = test_path("")}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        model *loop = toy_load(members, &ways[i]);
        CU_ASSERT_STRING_EQUAL(loop->controller.network_paths[0], test_path("net.nnet"));
        model_free(loop);
    }
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, test_read("models/pendulum.json"), "models", NULL, NULL) ==
            SMALTO_OK);
    CU_ASSERT(loop->path == NULL && loop->controller.network_count == 1);
    model_free(loop);
}

TEST(load, knows_which_constants_affect_only_rates)
{
    model *loop = toy_load(
        "'constants': {'p': 0.1, 'q': '2 * p', 'both': 0.1, 'deep': 1, 'gain': 'deep', 'limit': 0},"
        "'let': {'unused': 'p * x', 'push': 'gain * u'}, 'next': {'x': 'x + push + 0 * both'},"
        "'threshold': 'limit', 'faults': [{'kind': 'twice', 'probability': 'q', 'persist': "
        "'both'}]",
        NULL);
    for (size_t i = 0; i < loop->constant_count; i++) {
        CHECK(loop->constants[i].only_rates == (i < 2), "%s", loop->constants[i].name);
    }
    model_free(loop);
}

#define TENTH "{'kind': 'twice', 'probability': 0.1},"

TEST(load, accepts_probabilities_that_sum_to_one)
{
    model *loop =
        toy_load("'faults': [" TENTH TENTH TENTH TENTH TENTH TENTH TENTH TENTH TENTH TENTH "],"
                 "'noise': {'w': {'values': [1, 2, 3], 'probabilities': [0.3333333333333333,"
                 "0.3333333333333333, 0.3333333333333333]}}",
                 NULL);
    CU_ASSERT(loop->group_count == 1 && loop->groups[0].count == 10 && loop->most_moves == 2);
    const interval third = loop->noises[0].probabilities[0];
    CU_ASSERT(third.lo <= 1.0 / 3.0 && third.hi > 1.0 / 3.0 && third.hi - third.lo < 1e-15);
    model_free(loop);
}

TEST(load, orders_groups_and_counts_moves)
{
    model *loop = toy_load(
        "'controller': {" TOY_NETWORK ", 'action': 0}, 'faults': ["
        "{'kind': 'replace', 'with': ['up', 'up', 'down'], 'probability': 0.6, 'group': 'a'},"
        "{'kind': 'twice', 'probability': 0.6, 'persist': 0.5},"
        "{'kind': 'sensor', 'inputs': [0, 0], 'probability': 0.6},"
        "{'kind': 'twice', 'probability': 0.4, 'group': 'a'}]",
        NULL);
    REQUIRE(loop->group_count == 3);
    CU_ASSERT(loop->groups[0].sensor && loop->groups[0].faults[0] == 2);
    CU_ASSERT(loop->groups[1].count == 2 && loop->groups[1].faults[1] == 3);
    CU_ASSERT(!loop->groups[1].remembers && loop->groups[2].remembers);
    CU_ASSERT(loop->variable_count == 2 && loop->groups[2].memory == 1 && loop->most_moves == 6);
    model_free(loop);
}

TEST(load, keeps_held_controls_exact_where_it_can)
{
    model *loop = toy_load(
        "'controller': {'controls': {'u': 'x', 'a': 'x > 0 ? 1 : 2', 'b': 1, 'c': 1}},"
        "/* 'actions': */ 'faults': [{'kind': 'distort', 'set': {'a': 'a / 2', 'c': 'b', 'b': 'u'},"
        "'probability': 0.1}, {'kind': 'hold', 'first': {'u': 0, 'a': 0, 'b': 0, 'c': 0},"
        "'probability': 0.1}]",
        NULL);
    const variable_kind kinds[] = {VARIABLE_INTEGER, VARIABLE_REAL, VARIABLE_EXACT, VARIABLE_REAL,
                                   VARIABLE_REAL};
    REQUIRE(loop->keeps_last_move && loop->variable_count == loop->last_move + COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const model_variable *variable = &loop->variables[loop->last_move + i];
        CHECK(variable->kind == kinds[i], "%s", variable->name);
    }
    model_free(loop);
}

TEST(load, takes_a_long_chain_of_lets_in_any_order)
{
    enum {
        LENGTH = 20000
    };
    char *members = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&members, &size);
    REQUIRE(stream != NULL);
    fputs("'horizon': 1, 'next': {'x': 'a0'}, 'let': {", stream);
    for (int i = 0; i < LENGTH; i++) {
        fprintf(stream, "'a%d': 'a%d + 1',", i, i + 1);
    }
    fprintf(stream, "'a%d': 'x'}", LENGTH);
    REQUIRE(fclose(stream) == 0);
    model *loop = toy_load(members, NULL);
    run_trace trace = {0};
    CU_ASSERT(toy_run(&trace, loop, 1) == RUN_FAILED && trace.rows[1].state[0] == LENGTH);
    run_trace_free(&trace);
    model_free(loop);
    free(members);
}

static double risk_of_file(const char *path)
{
    model *loop = NULL;
    smalto_error error = {0};
    REQUIRE(CHECK(model_load(&loop, path, NULL, &error) == SMALTO_OK, "%s", error.message));
    const double risk = toy_risk(loop, (const double[]){0.0});
    model_free(loop);
    return risk;
}

TEST(load, reads_files_as_people_save_them)
{
    const char *untidy =
        toy_save("a walk.json",
                 "\xEF\xBB\xBF// Mine.\r\n{'horizon': '4', 'fail': 'θ ** 2 > 7 and not False',"
                 "\r\n'next': {'θ': 'np.abs(θ + ω)',}, 'format': '1', 'initial': {'θ': '0'},"
                 "\r\n'noise': {'ω': {'probabilities': ['0.5', .5], 'values': [0, 1]}},}\r\n");
    CU_ASSERT(risk_of_file(untidy) == 5.0 / 16.0);

    const char *text = test_read(toy_file("'faults': [{'kind': 'replace', 'with': 'up', "
                                          "'probability': 0.5}]"));
    char wide[2048] = "\xFF\xFE";
    REQUIRE(2 * strlen(text) + 2 < sizeof wide);
    for (size_t i = 0; text[i] != '\0'; i++) {
        wide[2 + 2 * i] = text[i];
    }
    CU_ASSERT(risk_of_file(test_write_bytes("wide.json", wide, 2 * strlen(text) + 2)) ==
              5.0 / 16.0);
}

TEST(load, works_on_two_threads_at_once)
{
    int right = 0;
#pragma omp parallel for num_threads(2) reduction(+ : right)
    for (int i = 0; i < 40; i++) {
        model *loop = NULL;
        smalto_error error;
        if (i % 2 == 0) {
            right += model_load(&loop, "models/pendulum.json", NULL, &error) == SMALTO_OK &&
                     loop->horizon == 7;
        } else {
            right += model_load_text(&loop, "{\n\n]", NULL, NULL, &error) == SMALTO_ERR_INPUT &&
                     strncmp(error.message, "model:3: ", strlen("model:3: ")) == 0;
        }
        model_free(loop);
    }
    CU_ASSERT(right == 40);
}

TEST(load, rounded_probabilities_are_scaled_while_a_constant_varies)
{
    const model_overrides varied = {.ranges = &(model_range){"p", {0.125, 0.25}}, .range_count = 1};
    model *loop = toy_load("'constants': {'p': 0}, 'noise': {'w': {'values': [0, 1, 2], "
                           "'probabilities': ['p', '0.3333333333 - p', 0.6666666666]}}",
                           &varied);
    const interval last = loop->noises[0].probabilities[2];
    CU_ASSERT(last.lo < 2.0 / 3.0 && last.hi > 2.0 / 3.0 && last.hi - last.lo < 1e-8);
    model_free(loop);
}
