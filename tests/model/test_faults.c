/* Which faults can strike together, and what they then do, on points and on sets. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"

#define ONE_STEP ", 'horizon': 1"
#define PUMPS(extra)                                                                               \
    "'controller': {'controls': {'a': 1, 'b': 1}} /* 'actions': */, 'faults': ["                   \
    "{'kind': 'distort', 'set': {'a': 0}, 'probability': 0.1" extra "}, "                          \
    "{'kind': 'distort', 'set': {'b': 0}, 'probability': 0.2" extra "}], "                         \
    "'next': {'x': '3 - a - b'}"
/* The two outputs are the two inputs, which are 1 unless a fault changes them. */
#define PROBES(own, first, second)                                                                 \
    "'controller': {'network': 'net.nnet', 'inputs': " own ", 'controls': {'u': 'y0 + y1'}} "      \
    "/* 'actions': */, 'next': {'x': '3 - u'}, 'faults': ["                                        \
    "{'kind': 'sensor', 'probability': 0.1, 'inputs': " first "}, "                                \
    "{'kind': 'sensor', 'probability': 0.2, 'inputs': " second "}]" ONE_STEP
#define BOTH_STRIKE(first, second)                                                                 \
    "'faults': [{'name': 'f', 'probability': 0.1, " first "}, "                                    \
    "{'name': 'g', 'probability': 0.2, " second "}], 'next': {'x': 'f && g ? 3 : 0'}" ONE_STEP
#define OWN "['x + 1', '1 - x']"
#define TWICE "'kind': 'twice'"
#define HOLD "'kind': 'hold', 'first': 'up'"

TEST(faults, strike_together_unless_grouped)
{
    const struct {
        const char *members;
        double risk;
    } cases[] = {
        {PUMPS("") ONE_STEP, 0.02},
        {PUMPS(", 'persist': 1"), (1.0 - pow(0.9, 4)) * (1.0 - pow(0.8, 4))},
        {PUMPS(", 'persist': 1, 'group': 'pumps'"), 0.0},
        {BOTH_STRIKE(TWICE, HOLD), 0.0},
        {BOTH_STRIKE(TWICE, "'kind': 'replace', 'with': 'up'"), 0.0},
        {BOTH_STRIKE(TWICE, HOLD ", 'persist': 0.5"), 0.02},
        {BOTH_STRIKE(TWICE, HOLD ", 'group': 'link'"), 0.02},
        {BOTH_STRIKE(TWICE, "'kind': 'distort', 'set': {'u': 0}"), 0.02},
        {PROBES(OWN, "[0, null]", "[null, 0]"), 0.02},
        {PROBES(OWN, "[0, '1-x']", "['(1 + x)', 0]"), 0.02},
        {PROBES("[1, '1 + 1e-30']", "[0, '1 + 1e-30']", "['1', 0]"), 0.02},
        {PROBES(OWN, "[0, null], 'group': 1", "[null, 0], 'group': 1"), 0.0},
        /* On one input the last counts, and what it hides needs no value. */
        {PROBES(OWN, "[-1, null]", "[2, null]"), 0.1 * 0.8},
        {PROBES("['log(x)', 1]", "['1 / x', null]", "[1, null]"), 0.8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        const double risk = toy_risk(loop, (const double[]){0.0});
        const interval bounds = toy_bounds(loop);
        CHECK(fabs(risk - cases[i].risk) < 1e-12 && fabs(bounds.lo - cases[i].risk) < 1e-6 &&
                  fabs(bounds.hi - cases[i].risk) < 1e-6,
              "%s gave %g, and %g to %g", cases[i].members, risk, bounds.lo, bounds.hi);
        model_free(loop);
    }
}

TEST(faults, bursts_have_the_names_that_shield_files_use)
{
    model *loop = toy_load("'faults': [{" TWICE ", 'probability': 0.1}, {" TWICE
                           ", 'probability': 0.1, 'persist': 1}, "
                           "{" TWICE ", 'probability': 0.1, 'persist': 1, 'group': 'a'}, "
                           "{" TWICE ", 'probability': 0.1, 'persist': 1}]",
                           NULL);
    REQUIRE(loop->group_count == 4);
    CU_ASSERT_STRING_EQUAL(loop->variables[loop->groups[1].memory].name, "burst 0");
    CU_ASSERT_STRING_EQUAL(loop->variables[loop->groups[2].memory].name, "burst 1");
    CU_ASSERT_STRING_EQUAL(loop->variables[loop->groups[3].memory].name, "burst 0.1");
    model_free(loop);
}

TEST(faults, a_thousand_independent_ones_load_and_run)
{
    static const char fault[] =
        "{\"kind\": \"distort\", \"set\": {\"u\": \"u + 1\"}, \"probability\": 1, \"persist\": 1},";
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fputs("{\"initial\": {\"x\": 0}, \"controller\": {\"controls\": {\"u\": 0}}, \"horizon\": 1, "
          "\"next\": {\"x\": \"u\"}, \"fail\": \"x == 1000\", \"faults\": [",
          stream);
    for (size_t i = 0; i < 1000; i++) {
        fputs(fault, stream);
    }
    fputs("]}", stream);
    REQUIRE(fclose(stream) == 0);
    model *loop = NULL;
    smalto_error error;
    REQUIRE(model_load(&loop, test_write("many.json", text), NULL, &error) == SMALTO_OK);
    CU_ASSERT(loop->group_count == 1000 && toy_run(NULL, loop, 1) == RUN_FAILED);
    model_free(loop);
    free(text);
}
